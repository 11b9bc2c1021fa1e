"""Every `sh` block of the docs runs, a page at a time, in a folder that has only the examples.

An `output` block shows lines that the block before it really prints; `...` stands for the rest.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TRACELORE = Path(os.environ.get("TRACELORE", ROOT / "target/release/tracelore"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

# `check` exits with 1 when it finds something, and building and testing are CI's other steps.
PRELUDE = """
set -eo pipefail
tracelore() { command tracelore "$@" || [[ $? = 1 && $1 = check ]]; }
cargo() { [[ $1 != run ]] || { while [[ $1 != -- ]]; do shift; done; shift; tracelore "$@"; }; }
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_run_and_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{TRACELORE.parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for kind, block in re.findall(r"^```(sh|output)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if kind == "sh":
            command = ["bash", "-c", PRELUDE + block]
            done = subprocess.run(
                command,
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                text=True,
                timeout=120,
                check=False,
            )
            assert done.returncode == 0, block + done.stderr
            printed = done.stdout
        else:
            for piece in block.replace("...", "\n").splitlines():
                assert piece.strip() in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
