import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "api.md"
LISTED = {
    section.split()[0]: re.findall(r"^\| `(\w+)`", section, re.MULTILINE)
    for section in PAGE.read_text(encoding="utf-8").split("\n## ")[1:]
}


@pytest.mark.parametrize("name", LISTED)
def test_the_page_lists_each_public_name_and_no_other(name):
    if name.endswith("inspect"):
        pytest.importorskip("inspect_ai")
    module = import_module(name)
    assert all(getattr(module, listed) for listed in LISTED[name])
    assert sorted(LISTED[name]) == sorted(module.__all__)
