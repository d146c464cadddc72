"""What the benchmarks share: public tables, peers in environments of their own, timing, and the page of results."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

DOCS = Path(__file__).parents[2] / "docs"
DRAWS = 10
PEERS = {
    "imodels": ["imodels==3.0.4", "scikit-learn<1.10", "numba", "six"],
    "fasterrisk": ["fasterrisk==0.1.10", "pandas", "scikit-learn"],
    "scikit-psl": ["scikit-psl==0.7.2", "pandas", "scikit-learn"],
    "optbinning": ["optbinning==1.0.*"],
    "pulearn": ["pulearn==0.2.0", "pandas"],
}
NEED_OLD_PYTHON = {"fasterrisk", "scikit-psl"}  # they pin numpy 1


def packaged_tables(folder, sources):
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        source.read().to_csv(folder / f"{name}.csv", index=False)
    return folder


def read(path):
    frame = pd.read_csv(path)
    return frame.drop(columns="outcome"), frame["outcome"].to_numpy()


def fold_of(y):
    """Five stratified folds that do not depend on a library's version."""
    fold = np.empty(len(y), int)
    fold[np.lexsort((np.random.default_rng(0).random(len(y)), y))] = np.arange(len(y)) % 5
    return fold


def training_rows(y):
    """Each study's size, and a mask of its rows. The other rows test it."""
    rarer = min(y.mean(), 1 - y.mean())
    for cases in (30, 100):
        n_rows = round(cases / rarer)
        for seed in range(DRAWS if n_rows < 0.7 * len(y) else 0):
            yield f"{cases} cases", np.random.default_rng(seed).permutation(len(y)) < n_rows
    for k in range(5):
        yield "whole table", fold_of(y) != k


def in_worker(options, library, job, *arguments, limit=None):
    """A job of `worker.py`, in the library's own environment. None if it takes longer than the limit."""
    python = sys.executable if library == "pslpipe" else options.work / library / "bin" / "python"
    if not Path(python).exists():
        version = "3.11" if library in NEED_OLD_PYTHON else sys.executable
        subprocess.run(["uv", "venv", "-q", "--python", version, options.work / library], check=True)
        subprocess.run(
            ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python, *PEERS[library]], check=True
        )
    command = [python, Path(__file__).with_name("worker.py"), library, job, *map(str, arguments)]
    try:
        return json.loads(
            subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=limit).stdout.splitlines()[-1]
        )
    except subprocess.TimeoutExpired:
        return None


def seconds(work, repeats=3):
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def publish(name, rows):
    """Put a table, given as one dict a row, between its markers in the docs."""
    cells = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "".join(f"| {' | '.join(map(str, row))} |\n" for row in cells)
    page = DOCS / "benchmarks.md"
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(
        marked.sub(lambda found: found[1] + table + found[2], page.read_text(encoding="utf-8")), encoding="utf-8"
    )
    print(f"{name}\n{table}", flush=True)
