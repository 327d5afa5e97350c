"""The real UI and daemon, driven from a real browser."""

import pytest
from browser import browser_page, graphql, serving, wait_for
from workshop import BIN, Workshop

from data_platform.scaffold import create_demo

pytestmark = pytest.mark.slow
BACKFILLS = "{partitionBackfillsOrError{... on PartitionBackfills{results{status}}}}"


def backfill_status(url):
    return [backfill["status"] for backfill in graphql(url, BACKFILLS)["partitionBackfillsOrError"]["results"]]


def test_materialize_all_builds_the_same_bytes_as_the_command_line(tmp_path):
    shop = Workshop(create_demo(tmp_path / "demo").root)
    with browser_page() as page, serving([BIN / "data-platform", "ui"], shop.root) as (url, _):
        page.goto(f"{url}/asset-groups/")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        wait_for(lambda: backfill_status(url) not in ([], ["REQUESTED"]), seconds=600)
        assert backfill_status(url) == ["COMPLETED_SUCCESS"]
        page.goto(f"{url}/assets/cleaned?view=partitions&partition=web%2F2026-01")
        page.get_by_text("dropped samples").wait_for()
    assert shop.manifest() == shop.from_scratch().manifest()
