#!/usr/bin/env bash
# Installs the last commit in four ways, outside the checkout, and runs the main job with each.
# Usage: tests/packaging.sh [WHEEL]. Without a wheel it builds one.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wheel=${1:+$(realpath "$1")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Every install compiles our crates from another path, so only the dependencies can be shared.
# What is tested is what the packages hold, and without optimisation that is much quicker.
export CARGO_TARGET_DIR=$root/target/packaging
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_INCREMENTAL=false

# A repository of its own, because the checkout may be shallow or on no branch.
mkdir repository
git -C "$root" archive HEAD | tar -x -C repository
git -C repository init -q
git -C repository add -A
git -C repository -c user.name=test -c user.email=test@example.invalid commit -q -m "The last commit"
cp repository/examples/{runs,faulty}.csv .

main_job() {
    local status=0
    "$1" learn runs.csv -o model.json | grep '^R1 '
    "$1" check faulty.csv --model model.json >/dev/null || status=$?
    test "$status" = 1
    "$1" report model.json faulty.csv | grep -c '</html>' >/dev/null
    rm model.json
}

pip_installs() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/pip" install -q "$2"
    main_job "$1/bin/tracelore"
    "$1/bin/python" -c 'import tracelore; assert tracelore.learn("runs.csv").check("faulty.csv")'
    test -f "$1"/lib/python*/site-packages/tracelore/py.typed
}

echo "== cargo install from a git URL ($SECONDS s)"
cargo install -q --locked --root from-git --git "file://$work/repository" tracelore
main_job from-git/bin/tracelore

echo "== the crates from cargo package ($SECONDS s)"
(cd repository && cargo package -q --no-verify --workspace --exclude tracelore-py --target-dir "$work/packed")
mkdir crates
patches=()
for crate in packed/package/*.crate; do
    tar -xf "$crate" -C crates
    folder=$(basename "$crate" .crate)
    [[ ${folder%-*} = tracelore ]] || patches+=(--config "patch.crates-io.${folder%-*}.path='$work/crates/$folder'")
done
cargo install -q --root from-crates --path crates/tracelore-[0-9]* "${patches[@]}"
main_job from-crates/bin/tracelore

echo "== pip install of a wheel ($SECONDS s)"
if [[ -z $wheel ]]; then
    "${PYTHON:-python3}" -m pip wheel -q --no-deps --wheel-dir wheels ./repository
    wheel=$(echo wheels/*.whl)
fi
pip_installs from-wheel "$wheel"

echo "== pip install from a git URL ($SECONDS s)"
pip_installs from-url "git+file://$work/repository"

echo "== all four work ($SECONDS s)"
