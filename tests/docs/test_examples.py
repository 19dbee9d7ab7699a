"""Every example and every snippet of the docs runs, with no key and no network."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

from adaptive.registry import provided
from adaptive.spec import load_spec, setups

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SPECS = [  # other TOML files hold prompts
    path
    for path in sorted(ROOT.glob("examples/**/*.toml"))
    if {"axes", *provided("spec_tables")} & tomllib.loads(path.read_text(encoding="utf-8")).keys()
]
EXTRAS = ("inspect_ai", "distributed", "dask", "reasoning_gym", "openpyxl", "pyarrow")


def named(paths):
    return [pytest.param(path, id=str(path.relative_to(ROOT))) for path in paths]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {k: v for k, v in os.environ.items() if not re.search("(?i)_key$|_proxy$", k)}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process compiles every import
    environment["PYTHONPATH"] = os.pathsep.join([str(HERE / "site"), str(ROOT)])

    def call(*arguments, **variables):
        ran = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        missing = [name for name in EXTRAS if name in ran.stderr and not find_spec(name)]
        if ran.returncode and missing:
            pytest.skip(f"needs {missing[0]}")
        return ran

    return call


@pytest.mark.slow
@pytest.mark.parametrize("example", named(sorted(ROOT.glob("examples/*.py"))))
def test_an_example_runs(run, example):
    ran = run(f"examples/{example.name}")
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("spec", named(SPECS))
def test_an_example_spec_sets_up_a_study(spec):
    assert all(setup.study(journal=None).ask() for setup in setups(load_spec(spec)))


@pytest.mark.slow
@pytest.mark.parametrize("page", named(PAGES))
def test_the_snippets_of_a_page_run(run, page):
    ran = run(HERE / "snippets.py", page)
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("text", "works"),
    [
        ("```toml\n# a.toml\n```\n```python\nx = 1\n```\n```sh\ncat a.toml\n```", True),
        ("```python\nimport asyncio\n```\n```python\nawait asyncio.sleep(0)\n```", True),
        ("<!-- not run: it fails -->\n```sh\nfalse\n```", True),
        ("<!-- not run: it fails -->\n```sh\nfalse\n```\n```sh\nfalse\ntrue\n```", False),
        ("```text\nx\n```\n1. Step\n   ```python\n   assert False\n   ```", False),
        ("```python\nprint(1)\n```\n\n```text\n1\n```", True),
        ("```python\nprint(1)\n```\n\n```text\n2\n```", False),
        ("```sh\necho 1; echo note >&2\n```\n\n```text\n1\n```", True),
        ("```sh\necho 1; echo 2\n```\n\n```text\n1\n```", False),
        ("```python\nimport sys\nsys.audit('socket.getaddrinfo', 'a.invalid', 80)\n```", False),
    ],
)
def test_the_runner_notices_a_broken_snippet(run, tmp_path, text, works):
    (tmp_path / "page.md").write_text(text)
    assert (run(HERE / "snippets.py", "page.md").returncode == 0) == works


def test_stale_output_is_rewritten_on_request(run, tmp_path):
    text = "```sh\necho new\n```\n\n```text\nold\n```\nThe end.\n"
    (page := tmp_path / "page.md").write_text(text)
    assert run(HERE / "snippets.py", page, REWRITE_OUTPUT="1").returncode == 0
    assert page.read_text() == text.replace("old", "new")


@pytest.mark.parametrize("page", named(PAGES))
def test_the_links_of_a_page_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", named(PAGES))
def test_the_links_of_a_page_lead_to_headings(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.+)$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [
        (name, anchor)
        for name, anchor in links
        if anchor not in anchors(page.parent / name if name else page)
    ] == []
