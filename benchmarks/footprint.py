"""Measures how long the everyday commands take, and how peak memory grows with the input and with one document."""

import argparse
import random
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import corpora
from harness import CLI, Usage, fresh_project, measure, print_machine, print_table, scratch, spread, verdicts

REFERENCE = "reference/*_en.* reference/*_zh.* reference/*_zh_*"
DUPLICATE_SHARE = 0.1
RESERVOIR = 10_000  # earlier documents that a planted duplicate may copy
HUGE_DOCUMENTS_MB = (30, 50)
WORKERS = "2"
SEED = 0


def latency(folder: Path, rounds: int) -> None:
    demos = [folder / f"demo-{number}" for number in range(rounds)]
    usages = {
        "`--help`": [measure(CLI, "--help") for _ in range(3 * rounds)],
        "`demo` into a fresh folder": [measure(CLI, "demo", demo) for demo in demos],
        "a second `run`": [measure(CLI, "run", "--project", demo) for demo in demos],
    }
    rows = [
        (name, spread([usage.wall for usage in own], 2), spread([usage.cpu for usage in own], 2))
        for name, own in usages.items()
    ]
    print_table(("command", "wall s", "CPU s"), rows)


def documents() -> Iterator[str]:
    return corpora.remixed(corpora.real_texts(f"{corpora.ENGLISH} {corpora.CHINESE}"), SEED)


def with_duplicates(texts: Iterator[str]) -> Iterator[str]:
    """Plants copies of earlier texts from anywhere in the stream, half of them exact and half near."""
    chance = random.Random(SEED)
    earlier: list[str] = []
    for seen, text in enumerate(texts):
        yield text
        if len(earlier) < RESERVOIR:
            earlier.append(text)
        elif (place := chance.randrange(seen + 1)) < RESERVOIR:
            earlier[place] = text
        if chance.random() < DUPLICATE_SHARE / (1 - DUPLICATE_SHARE):
            original = chance.choice(earlier)
            yield original if chance.random() < 0.5 else corpora.near_copy(original)


def with_huge_documents(texts: Iterator[str]) -> Iterator[str]:
    """Among a few ordinary ones, without which the run would stop for keeping nothing."""
    yield from islice(texts, 200)
    for size in HUGE_DOCUMENTS_MB:
        yield "\n\n".join(corpora.take(texts, size))


def memory(folder: Path, inputs: dict[str, Iterator[str]]) -> None:
    reference, crawl = folder / "reference.jsonl", folder / "web.jsonl"
    reference_mb = corpora.write_jsonl(reference, chain(*corpora.real_texts(REFERENCE)))
    sources = {"web": {"path": crawl}, "reference": {"path": reference, "profile": "prose", "reference": True}}
    rows = []
    for name, texts in inputs.items():
        size = corpora.write_jsonl(crawl, texts)
        project = fresh_project(folder / "project", {"sources": sources})
        run = measure(CLI, "run", "mixture", "--workers", WORKERS, "--project", project)
        export = measure(CLI, "export", "mixture", "-o", folder / "mixture.jsonl", "--project", project)
        rows += [(name, f"{size:.0f}", "`run`", *_cells(run, size)), ("", "", "`export`", *_cells(export, size))]
        print(f"{name}, beside {reference_mb:.1f} MB of reference:", verdicts(project, "quality_scored", "web"), "\n")
    print_table(("input", "MB", "command", "driver, MB", "largest worker, MB", "CPU s", "CPU s per MB"), rows)


def _cells(usage: Usage, size: float) -> tuple[str, ...]:
    worker = "none" if usage.worker_mb is None else f"{usage.worker_mb:.0f}"
    return f"{usage.driver_mb:.0f}", worker, f"{usage.cpu:.1f}", f"{usage.cpu / size:.3f}"


def main() -> None:
    parts = ["latency", "scale", "huge"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=3, help="of the timed commands")
    parser.add_argument("--mb", type=float, default=40, help="of text at 1×")
    arguments = parser.parse_args()
    print_machine()
    inputs: dict[str, Iterator[str]] = {}
    if "scale" in arguments.only:
        inputs |= {f"{times}×": corpora.take(with_duplicates(documents()), times * arguments.mb) for times in (1, 10)}
    if "huge" in arguments.only:
        inputs["two huge documents"] = with_huge_documents(documents())
    with scratch() as folder:
        measure(CLI, "demo", folder / "warm-up")  # compiles the kernels
        if "latency" in arguments.only:
            latency(folder, arguments.rounds)
        if inputs:
            memory(folder, inputs)


if __name__ == "__main__":
    main()
