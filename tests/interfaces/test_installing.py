"""Installed outside the checkout, as a user would."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from browser import graphql, serving, wait_for
from workshop import BIN, Workshop

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_demo_and_ui_work(origin, tmp_path):
    home, source = Workshop(tmp_path), Workshop(tmp_path / "source")
    for name in (
        Workshop(ROOT)
        .call(
            "git",
            "ls-files",
            "-co",
            "--exclude-standard",
            "--",
            "pyproject.toml",
            "README.md",
            "data_platform",
            "assets",
        )
        .stdout.splitlines()
    ):
        source.write(name, (ROOT / name).read_bytes())
    if origin == "wheel":
        source.call("uv", "build", "--quiet", "--wheel", "--python", sys.executable)
        (package,) = source.root.glob("dist/*.whl")
    else:
        source.call("git", "init", "--quiet")
        source.call("git", "add", ".")
        source.call("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Source")
        package = f"git+{source.root.as_uri()}"
    home.call("uv", "venv", "--quiet", "--python", sys.executable, "env")
    home.call(
        "uv", "pip", "install", "--quiet", "--python", "env", "--constraints", ROOT / "requirements.lock", package
    )
    shutil.rmtree(source.root)

    program = tmp_path / "env/bin/data-platform"
    assert "published version" in home.call(program, "demo").stdout
    with serving([program, "ui"], tmp_path / "demo") as (url, _):
        assert materialized(url) == 7


def materialized(url):
    nodes = graphql(url, "{assetNodes{assetMaterializations(limit: 1){timestamp}}}")["assetNodes"]
    return sum(len(node["assetMaterializations"]) for node in nodes)


def test_dagster_dev_works_in_the_checkout(shop):
    shop.texts("a.jsonl", ["text"]).recipe(sources={"s": {"path": "a.jsonl"}})
    environment = os.environ | {"DATA_PLATFORM_PROJECT": str(shop.root)}
    environment.pop("DAGSTER_HOME", None)
    with serving([BIN / "dagster", "dev"], ROOT, env=environment) as (url, _):
        wait_for(
            lambda: (
                ["s/all"]
                in [node["partitionKeys"] for node in graphql(url, "{assetNodes{partitionKeys}}")["assetNodes"]]
            )
        )
        assert graphql(url, "{instance{runQueueConfig{maxConcurrentRuns}}}")["instance"]["runQueueConfig"] == {
            "maxConcurrentRuns": 1
        }
