"""`adaptive harbor` where it cannot run."""

import sys

import pytest


@pytest.mark.parametrize(
    ("version", "words"), [((3, 11), "Python 3.12 or later"), ((3, 12), "the 'harbor' extra")]
)
def test_it_says_what_to_install(cli, monkeypatch, version, words):
    import adaptive.cli.answers  # noqa: F401  (libraries load under the true version)

    monkeypatch.setitem(sys.modules, "harbor", None)
    monkeypatch.setattr(sys, "version_info", version)
    ran = cli("harbor", "tasks", "--agent", "oracle", "--json")
    assert ran.code == 1 and words in ran.json["error"] and ".[harbor]" in ran.json["error"]
