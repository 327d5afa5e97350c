"""The commands that only read a project."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

from data_platform.cli.output import print_json, print_table
from data_platform.display import describe_reasons
from data_platform.errors import UsageError
from data_platform.graph import Graph
from data_platform.project import Project
from data_platform.sources.discover import PathError, discover
from data_platform.status import MEANINGS, partition_statuses


def status(arguments: Namespace) -> None:
    project = Project(arguments.project)
    version = project.version()
    statuses = partition_statuses(Graph(project, project.recipe()), version.manifest)
    mixtures = version.served("mixture") if version.has("mixture") else []
    mixture = mixtures[0].summary if mixtures else None
    if arguments.json:
        return print_json({"version": version.id, "partitions": statuses, "mixture": mixture})
    print(f"Version {version.id}\n" if version.id else "Nothing has been published yet.\n")
    print_table(
        ("asset", "partition", "state", "records", "kept", "dropped so far"),
        ((s.asset, s.partition, s.state, s.records, s.kept, describe_reasons(s.dropped, 3)) for s in statuses),
    )
    if mixture:
        print()
        print_table(
            ("category", "asked", "achieved", "tokens", "shortfall"),
            (
                (
                    name,
                    f"{row['asked_share']:.1%}",
                    f"{row['achieved_share']:.1%}",
                    row["achieved_tokens"],
                    row["shortfall_tokens"],
                )
                for name, row in mixture["categories"].items()
            ),
        )
    if meanings := [f"{state}: {MEANINGS[state]}" for state in MEANINGS if any(s.state == state for s in statuses)]:
        print("", *meanings, sep="\n")
    return None


def refuse_to_overwrite_input(project: Project, target: Path) -> None:
    if not target.exists():
        return
    for name, source in project.recipe().settings.sources.items():
        with contextlib.suppress(PathError):
            snapshots = discover(project.root, source.path).values()
            if any(target.samefile(file.location) for files in snapshots for file in files):
                raise UsageError(f"{target} is an input of the source `{name}`. Write to another file.")


def export(arguments: Namespace) -> None:
    from data_platform.reading.export import export as write
    from data_platform.reading.reader import Reader

    project = Project(arguments.project)
    version = project.version()
    records = Reader(version).read(arguments.asset, include_dropped=arguments.all)
    refuse_to_overwrite_input(project, arguments.output)
    write(records, arguments.output)
    print(f"Wrote {len(records):,} records of version {version.id} to {arguments.output}.", file=sys.stderr)
