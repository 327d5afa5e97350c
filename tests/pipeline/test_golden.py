"""Stored results change only together with their code version.

If this fails after you changed what a step gives, raise its number in `CODE_VERSIONS`, then record the new results
with `UPDATE_GOLDEN=1 pytest tests/pipeline/test_golden.py`.
"""

import json
import os
from pathlib import Path

from workshop import Workshop

from data_platform.scaffold import create_demo
from data_platform.store.fingerprint import CODE_VERSIONS, fingerprint
from data_platform.store.tables import read_table

GOLDEN = Path(__file__).with_name("golden.json")
# Each step's stored part, and the steps whose results it is computed from.
STEPS = {
    "text": ("cleaned", "text", []),
    "language": ("cleaned", "language", ["text"]),
    "heuristics": ("cleaned", "heuristics", ["text"]),
    "signatures": ("signatures", "signatures", ["text"]),
    "duplicates": ("deduped", "duplicates", ["text", "signatures"]),
    "mixture": ("mixture", "placement", ["text", "heuristics", "duplicates"]),
}
RECIPE = {"sources": {"web": {"path": "crawls/{snapshot}", "profile": "none"}}, "mixture": {"tokens": 5000}}


def test_results_change_only_with_a_code_version(tmp_path):
    version = Workshop(create_demo(tmp_path / "demo").root).recipe(**RECIPE).run().version
    found = {}
    for step, (asset, part, above) in STEPS.items():
        tables = [read_table(version.store, s.parts[part]) for p in version.served(asset) for s in p.shards]
        codes = {name: CODE_VERSIONS[name] for name in (*above, step)}
        found[step] = {"code": codes, "result": fingerprint(repr([table.to_pydict() for table in tables]))}
    golden = json.loads(GOLDEN.read_text())
    unannounced = [
        s for s in found.keys() & golden.keys() if found[s]["code"] == golden[s]["code"] and found[s] != golden[s]
    ]
    assert not unannounced, "these steps give other results under the same code version"
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(json.dumps(found, indent=2) + "\n")
    assert found == json.loads(GOLDEN.read_text())
