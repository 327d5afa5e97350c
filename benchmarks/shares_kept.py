"""Measures how much good text the default rules and quality bounds keep."""

import pandas as pd
from harness import CLI, DATA, fresh_project, measure, print_table, scratch

import data_platform

PROSE = {"profile": "prose", "reference": True, "priority": 1}
SOURCES = {
    "english": {"path": f"{DATA}/reference/[ab]*_en.*", **PROSE},
    "wikipedia": {"path": f"{DATA}/reference/wikipedia_en.*", **PROSE},
    "chinese": {"path": f"{DATA}/reference/*_zh*", **PROSE},
    "web": {"path": f"{DATA}/web"},
    "pages": {"path": f"{DATA}/pages/*.warc.gz"},
}


def groups(records: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "Reference, English (`prose`)": records.source.isin(["english", "wikipedia"]),
        "Reference, Chinese (`prose`)": records.source == "chinese",
        "C4, English (`web`)": records.file == "c4_en.jsonl",
        "DuReader pages over 300 characters (`web`)": records.file.str.startswith("dureader")
        & (records.characters > 300),
    }


def main() -> None:
    with scratch() as folder:
        project = fresh_project(folder / "project", {"sources": SOURCES})
        measure(CLI, "run", "--project", project)
        cleaned, scored = (
            data_platform.open(project).read(asset, include_dropped=True).to_pandas()
            for asset in ("cleaned", "quality_scored")
        )
    rows = []
    for name, chosen in groups(cleaned).items():
        judged = scored[chosen & scored.quality.notna()]
        rows.append(
            (
                name,
                f"{chosen.sum():,}",
                f"{cleaned[chosen].kept.mean():.1%}",
                f"{judged.kept.mean():.1%}" * ("web" in name),
            )
        )
    print_table(("Text", "Records", "Kept at `cleaned`", "Of those scored, kept"), rows)


if __name__ == "__main__":
    main()
