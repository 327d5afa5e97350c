"""Prints the CPU time that each extractor takes for a page.

Run as `python -m benchmarks.extraction FOLDER`, with the folder of gold pages that `training.extractor` takes.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import trafilatura

from data_platform.clean.extraction import extract
from training.gold_pages import read_set

# The other sets have had their scripts and styles emptied, which would flatter any extractor.
FULL_SETS = ("mixed_full", "articles", "chinese", "world")
EXTRACTORS: dict[str, Callable[[str], object]] = {
    "`learned`": partial(extract, extractor="learned"),
    "`trafilatura`": partial(extract, extractor="trafilatura"),
    "trafilatura's defaults": trafilatura.extract,
}


def milliseconds_a_page(extractor: Callable[[str], object], pages: Sequence[str]) -> float:
    extractor(pages[0])  # loads or compiles the kernels
    start = time.process_time()
    for page in pages:
        extractor(page)
    return 1000 * (time.process_time() - start) / len(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    sets = [[page.html for page in read_set(folder, name)] for name in FULL_SETS]
    print(f"| CPU ms a page | {' | '.join(FULL_SETS)} |\n{'|---' * (len(sets) + 1)}|")
    for name, extractor in EXTRACTORS.items():
        print(
            f"| {name} | {' | '.join(f'{milliseconds_a_page(extractor, pages):.2f}' for pages in sets)} |", flush=True
        )


if __name__ == "__main__":
    main()
