"""Runs every benchmark in turn. Each says which peers it looked for and did not find."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = [
    "shapes",
    "learn",
    "read",
    "timing",
    "ltl",
    "rank",
    "monitor",
    "monitor_quality",
    "report",
    "python",
]

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
