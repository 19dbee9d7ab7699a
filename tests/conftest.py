import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.option.reportchars += "s"  # say why each test was skipped


def _required(report):
    """With ADAPTIVE_REQUIRE_ALL set, a test or a module that skips has failed."""
    if report.skipped and not hasattr(report, "wasxfail") and os.getenv("ADAPTIVE_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}, but ADAPTIVE_REQUIRE_ALL is set"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _required((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _required((yield))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party runs, which the repository does not hold."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ADAPTIVE_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"the published runs are not at {folder}; set ADAPTIVE_DATA")
    return folder


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if path is None:
        pytest.skip("there is no chromium on PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--no-first-run", *(f"--disable-{each}" for each in quiet)]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=flags)
