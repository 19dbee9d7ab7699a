import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party runs, which the repository does not hold."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ADAPTIVE_DATA", default))
    if not folder.is_dir():
        skip = pytest.fail if os.environ.get("ADAPTIVE_REQUIRE_ALL") else pytest.skip
        skip(f"the published runs are not at {folder}; set ADAPTIVE_DATA")
    return folder
