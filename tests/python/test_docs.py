"""The Python examples of the README and the docs run. Those of one page are one script."""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tracelore
from conftest import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [
    ROOT / "README.md",
    *(page for page in sorted(ROOT.glob("docs/**/*.md")) if BLOCK.search(page.read_text())),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page: Path, tmp_path: Path) -> None:
    blocks = BLOCK.findall(page.read_text())
    assert blocks
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "example.py").write_text("\n".join(blocks))
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)


def test_docstring() -> None:
    failed, attempted = doctest.testmod(tracelore)
    assert not failed
    assert attempted
