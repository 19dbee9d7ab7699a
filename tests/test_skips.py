"""CI cannot pass by skipping."""

from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.mark.parametrize("required", [False, True])
def test_a_skip_gives_its_reason_or_fails_where_all_is_required(pytester, monkeypatch, required):
    monkeypatch.setenv("ADAPTIVE_REQUIRE_ALL", "1" if required else "")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeconftest(Path(__file__).with_name("conftest.py").read_text())
    pytester.makepyfile(
        test_module="import pytest; pytest.importorskip('no_such_extra')",
        test_inside="import pytest\ndef test(): pytest.skip('no browser')",
    )
    ran = pytester.runpytest_subprocess("--continue-on-collection-errors")
    ran.assert_outcomes(**({"failed": 1, "errors": 1} if required else {"skipped": 2}))
    assert "no_such_extra" in ran.stdout.str() and "no browser" in ran.stdout.str()
