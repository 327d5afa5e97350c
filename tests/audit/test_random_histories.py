"""Whatever happened before, a run equals a run from scratch, and an exact plan says what it then does."""

import json
import random
import shutil
from collections import Counter

import pytest
from workshop import SAMPLE, english

from data_platform.audit.history import list_versions

OWN = "def spread(text):\n    return len(set(text)) {}\n"


class History:
    def __init__(self, shop, seed):
        self.shop, self.chance = shop, random.Random(seed)
        self.recipe = {
            "sources": {"web": {"path": "web/{snapshot}/*.jsonl", "shard_mb": 0.006}},
            "signals": {"spread": "own.py:spread"},
            "rules": {},
            "mixture": {},
        }
        shutil.copyfile(SAMPLE / "encyclopedia.jsonl", shop.root / "wiki.jsonl")
        shop.write("own.py", OWN.format(""))
        for path in ("web/1/a.jsonl", "web/2/a.jsonl"):
            self.fill(path)
        self.toggle_reference()

    def fill(self, path):
        """Few seeds and a few endings, so that copies and near copies on either side of a bound are common."""
        seeds = [self.chance.randrange(45) for _ in range(24)]
        self.shop.texts(
            path, [english(seed, 50 + 2 * seed) + " So it goes." * self.chance.randrange(3) for seed in seeds]
        )

    def set_rule(self):
        signal, low, high = self.chance.choice([("words", 50, 120), ("spread", 25, 40), ("stop_word_ratio", 0.2, 0.45)])
        scope = self.chance.choice(
            [{}, {"shadow": True}, {"sources": "web"}, {"snapshots": "web/1"}, {"languages": "en"}]
        )
        rule = {"signal": signal, self.chance.choice(["min", "min", "max"]): self.chance.uniform(low, high), **scope}
        self.recipe["rules"][self.chance.choice(["a", "b", "min_words"])] = rule

    def remove_rule(self):
        self.recipe["rules"] = dict(list(self.recipe["rules"].items())[1:])

    def set_dedup(self):
        self.recipe["dedup"] = {"threshold": self.chance.choice([0.7, 0.95, 1])}

    def set_mixture(self):
        self.recipe["mixture"] = {"tokens": self.chance.randrange(1000, 5000), "seed": self.chance.randrange(9)}

    def toggle_reference(self):
        wiki = {"path": "wiki.jsonl", "profile": "prose", "reference": True, "priority": self.chance.randrange(-1, 2)}
        if not self.recipe["sources"].pop("wiki", None):
            self.recipe["sources"]["wiki"] = wiki

    def write_file(self):
        self.fill(f"web/{self.chance.randrange(4)}/{self.chance.choice('ab')}.jsonl")

    def remove_file(self):
        files = sorted(path for path in self.shop.root.glob("web/*/*") if path.match("1/a.jsonl") is False)
        if files:
            self.chance.choice(files).unlink()

    def edit_signal(self):
        self.shop.write("own.py", OWN.format(f"+ {self.chance.randrange(5)}"))

    def build_one_partition(self):
        self.shop.recipe(**self.recipe)
        self.shop.run(
            self.chance.choice(["cleaned", "deduped"]), self.chance.choice(self.shop.graph().ranked), accept=True
        )

    def roll_back(self):
        self.shop.roll_back(self.chance.choice(list_versions(self.shop.project)).version)
        self.recipe = json.loads((self.shop.root / "recipe.yaml").read_text())

    def edit(self):
        edits = [self.set_rule] * 5 + [self.remove_rule, self.write_file, self.roll_back] * 2
        edits += [self.set_dedup, self.set_mixture, self.toggle_reference, self.remove_file, self.edit_signal]
        for edit in self.chance.choices([*edits, self.build_one_partition], k=2):
            edit()
        self.shop.recipe(**self.recipe)


def verdicts(shop):
    return {(record["id"], record["text"]): record for record in shop.records("quality_scored")}


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_source_changes_and_rollbacks(shop, seed):
    history = History(shop, seed)
    shop.recipe(**history.recipe).run(accept=True)
    for _ in range(5):
        history.edit()
        before, plan = verdicts(shop), shop.plan()
        refresh = shop.run(accept=True)
        after = verdicts(shop)
        assert shop.manifest() == shop.from_scratch(accept=True).manifest()

        both = [(before[key], after[key]) for key in before.keys() & after.keys()]
        dropped = [new for old, new in both if old["kept"] and not new["kept"]]
        restored = [old for old, new in both if new["kept"] and not old["kept"]]
        assert plan["exact"]
        for name, records in ("dropped", dropped), ("restored", restored):
            assert (plan[name], plan["tokens"][name]) == (len(records), sum(record["words"] for record in records))
            for facet, column in ("rule", "reason"), ("source", "source"), ("language", "language"):
                planned = {value: amount["records"] for value, amount in plan[f"by_{facet}"][name].items()}
                assert planned == Counter(record[column] for record in records)
        assert plan["added"] == sum(after[key]["kept"] for key in after.keys() - before.keys())
        assert plan["removed"] == sum(before[key]["kept"] for key in before.keys() - after.keys())
        assert plan["mixture"]["after"] == refresh.version.served("mixture")[0].summary
        stale = {(row["asset"], row["partition"] or "") for row in plan["stale"] if "are gone" not in row["why"][0]}
        assert stale == set(refresh.built)
        accepted = {
            (str(n), r.check.name) for n, own in refresh.results.items() for r in own if "Accepted" in r.message
        }
        assert {(row["partition"], row["check"]) for row in plan["blocked"]} == accepted
