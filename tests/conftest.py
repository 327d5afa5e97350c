import os
from pathlib import Path

import pytest
from hypothesis import settings
from workshop import Workshop

os.environ["DVC_NO_ANALYTICS"] = "1"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The public data beside the checkout, or wherever DATA_PLATFORM_TEST_DATA points."""
    folder = Path(os.environ.get("DATA_PLATFORM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no public data at {folder}")
    return folder.resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path / "project")
