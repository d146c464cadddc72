"""Runs the benchmarks, and writes their tables and plot into docs/benchmarks.md. It needs Linux, and an idle machine."""

import argparse
import warnings
from pathlib import Path

import features
import follow_up
import peers
import scorecards
import studies
from harness import packaged_tables
from sources import HELD, TUNE

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(studies.studies, follow_up.follow_up, scorecards.scorecards),
        *(peers.small, peers.large, peers.scaling, peers.unlabelled),
        *(features.components, features.interfaces, features.cycles, features.honesty),
        *(features.sturdiness, features.priors, features.cluster),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--tables", type=Path, help="a folder of CSV files, each with a 0/1 column 'outcome'")
    parser.add_argument("--work", type=Path, default=Path(".tox/peers"), help="where the peers' environments are kept")
    parser.add_argument("--seconds", type=float, default=300, help="the time that a slow peer gets for one table")
    parser.add_argument("--tuning", action="store_true", help="use the tables on which defaults are chosen")
    options = parser.parse_args()
    folder, sources = ("tuning", TUNE) if options.tuning else ("held-out", HELD)
    options.paths = sorted((options.tables or packaged_tables(options.work / folder, sources)).glob("*.csv"))
    options.table = lambda name: next((path for path in options.paths if path.stem == name), options.paths[0])
    warnings.simplefilter("ignore")
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](options)
