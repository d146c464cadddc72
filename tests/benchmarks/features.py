"""pslpipe's own components and features."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import fold_of, publish, read, seconds
from sklearn.metrics import log_loss, roc_auc_score
from worker import simulated

from pslpipe import PriorError, ProbabilisticScoringList, PUClassifier, registry, validate

FAMILIES = {
    "binarizer": "binarizers",
    "calibrator": "calibrators",
    "stage_loss": "losses",
    "search": "searches",
    "guide": "guides",
}


def components(options):
    tables, rows = [read(path) for path in options.paths], []
    defaults = ProbabilisticScoringList().get_params()
    choices = [{}, {"guide": None}] + [
        {key: name}
        for key, family in FAMILIES.items()
        for name in registry().family(family).usable()
        if name not in (defaults[key], "additive")
    ]
    for choice in choices:
        runs = []
        for X, y in tables:
            for test in (fold_of(y) == k for k in range(3)):
                train, start = X[~test], time.perf_counter()
                psl = ProbabilisticScoringList(max_stages=5, **choice).fit(train, y[~test])
                took, risk = time.perf_counter() - start, psl.predict_proba(X[test])[:, 1]
                runs.append((log_loss(y[test], risk), roc_auc_score(y[test], risk), took))
        (loss, auc, _), took = np.mean(runs, axis=0), np.median(runs, axis=0)[2]
        label = "".join(f"{key} `{name}`" for key, name in choice.items()) or "all defaults"
        rows.append(
            {
                "component": label,
                "test log loss": f"{loss:.4f}",
                "test AUC": f"{auc:.4f}",
                "median fit": f"{took * 1000:.0f} ms",
            }
        )
    publish("components", rows)


def interfaces(options):
    """Whole commands, each beside a pandas process that only reads the same file."""
    program, small = Path(sys.executable).with_name("pslpipe"), options.table("arrests").resolve()
    with tempfile.TemporaryDirectory() as folder:

        def took(*command, repeats=3, **environment):
            run = functools.partial(subprocess.run, command, cwd=folder, env=os.environ | environment, check=True)
            return seconds(lambda: run(capture_output=True), repeats)

        for name, shape in {"long": (1_000_000, 19), "wide": (100, 20_000)}.items():
            X, y = simulated(*shape)
            X.astype(float).round(3).assign(outcome=y).to_csv(Path(folder, f"{name}.csv"), index=False)
        run, rows = ["run", "--target", "outcome"], []
        jobs = {
            f"`run`, {small.stem}": (small, [*run, "--out", "card.json"], {}),
            "the same, with compiling": (small, run, {"repeats": 1, "NUMBA_CACHE_DIR": f"{folder}/cache"}),
            "`run --report`, with 200 refits": (small, [*run, "--report", "report.html"], {}),
            f"`predict`, {small.stem}": (small, ["predict", "card.json"], {}),
            "`run`, 1,000,000 × 20": ("long.csv", [*run, "--out", "long.json"], {}),
            "the same, with `--folds 0`": ("long.csv", [*run, "--folds", "0"], {}),
            "`predict`, 1,000,000 × 20": ("long.csv", ["predict", "--out", "scored.csv", "long.json"], {}),
            "`run --folds 0`, 100 × 20,000": ("wide.csv", [*run, "--folds", "0"], {}),
        }
        for job, (file, arguments, settings) in jobs.items():
            ours = took(program, *arguments, file, **settings)
            theirs = took(sys.executable, "-c", f"import pandas; pandas.read_csv({str(file)!r})")
            rows.append({"job": job, "time": f"{ours:.2f} s", "÷ pandas' time": f"{ours / theirs:.1f}"})
    publish("interfaces", rows)


def cycles(options):
    from pslpipe_plugins.cycles import suggest
    from pslpipe_plugins.cycles.invented import invent_case

    logs = [invent_case(np.random.default_rng(seed), rounds=20_000)["actions"] for seed in range(5)]
    slowest = {n: max(seconds(functools.partial(suggest, log[:n]), 2) for log in logs) for n in (500, 5000, 50_000)}
    publish("cycles", [{"actions": f"{n:,}", "`suggest`, slowest of 5 logs": f"{t:.2f} s"} for n, t in slowest.items()])


def honesty(options):
    """Simulations with a known truth."""
    rows = []
    for label, n, strength in (("signal", 300, 1), ("signal", 1500, 1), ("weak signal", 300, 0.4)):
        rng, runs = np.random.default_rng(n), []

        def draw(size, rng=rng, strength=strength):
            X = rng.normal(size=(size, 10))
            truth = 1 / (1 + np.exp(0.8 - strength * X[:, :4] @ [1, 0.8, 0.6, 0.4]))
            return X, (rng.random(size) < truth).astype(int), truth

        new, y_new, truth = draw(20_000)
        for _ in range(20):
            X, y, _ = draw(n)
            psl = ProbabilisticScoringList(max_stages=4).fit(X, y)
            result, stage = validate(psl, X, y, bootstrap=20), psl.best_stage_
            fresh = roc_auc_score(y_new, psl.predict_proba(new, stage)[:, 1])
            estimates = [
                roc_auc_score(y, psl.predict_proba(X, stage)[:, 1]),
                *(result[name].loc["default", "auc"] for name in ("stages", "bootstrap")),
            ]
            true_risk = pd.Series(truth).groupby(psl.total_points(new, stage)).transform("mean").to_numpy()
            lower, upper = psl.predict_interval(new, stage=stage).T
            covered = (lower <= true_risk) & (true_risk <= upper)
            runs.append([fresh, *(np.array(estimates) - fresh), covered.mean(), covered.all()])
        fresh, *biases, cases, cards = np.mean(runs, axis=0)
        errors = dict(
            zip(("training", "cross-validated", "bootstrap"), (f"{bias:+.3f}" for bias in biases), strict=True)
        )
        rows.append(
            {
                "data": f"{label}, {n:,} rows",
                "fresh AUC": f"{fresh:.3f}",
                **errors,
                "cases covered": f"{cases:.0%}",
                "cards covered whole": f"{cards:.0%}",
            }
        )
    publish("honesty", rows)


def sturdiness(options):
    """The card's first column goes missing in half of the test rows."""
    rows = []
    for path in options.paths:
        X, y = read(path)
        column, losses = ProbabilisticScoringList(max_stages=1).fit(X, y).rules_[0].column, []
        for test in (fold_of(y) == k for k in range(5)):
            new = X[test].assign(**{column: X[test][column].mask(np.arange(test.sum()) % 2 == 0)})
            cards = (
                ProbabilisticScoringList(max_stages=5, possibly_missing=rates).fit(X[~test], y[~test])
                for rates in (None, {column: 0.5})
            )
            losses.append([log_loss(y[test], card.predict_proba(new)[:, 1]) for card in cards])
        plain, told = np.mean(losses, axis=0)
        rows.append(
            {
                "table": path.stem,
                "column": column,
                "plain card": f"{plain:.3f}",
                "with `possibly_missing`": f"{told:.3f}",
            }
        )
    publish("sturdiness", rows)


def priors(options):
    rows = []
    for path in options.paths:
        X, y = read(path)
        draws = (y * (np.random.default_rng(seed).random(len(y)) < 0.3) for seed in range(5))
        estimates, ranges = [], []
        for labelled in draws:
            try:
                estimates.append(PUClassifier().fit(X, labelled).prior_)
            except PriorError as error:
                ranges.append(error.bounds)
        rows.append(
            {
                "table": path.stem,
                "rows": f"{len(y):,}",
                "true prior": f"{y.mean():.2f}",
                "estimated": f"{len(estimates)} of 5",
                "estimate": f"{np.mean(estimates):.2f}" if estimates else "",
                "range, if refused": "{:.2f} to {:.2f}".format(*np.mean(ranges, axis=0)) if ranges else "",
            }
        )
    publish("priors", rows)


def cluster(options):
    import dask.dataframe
    from distributed import Client

    from pslpipe_plugins.cluster.scheduler import LOOPBACK

    def part(seed):
        X, y = simulated(200_000, 40, seed)
        return X.astype(float).assign(outcome=y)

    n_parts, limit_mb = 40, 1100
    with Client(n_workers=2, threads_per_worker=1, memory_limit=f"{limit_mb}MB", **LOOPBACK):
        table = dask.dataframe.from_map(part, range(n_parts), meta=part(0)[:0])
        took = seconds(lambda: ProbabilisticScoringList().fit(table.drop(columns="outcome"), table["outcome"]), 1)
    size = part(0).memory_usage().sum() * n_parts / 1e6
    publish(
        "cluster",
        [
            {
                "table": f"{n_parts * 200_000:,} × 40",
                "its size": f"{size:,.0f} MB",
                "workers' limit": f"2 × {limit_mb:,} MB",
                "fit": f"{took:.0f} s",
            }
        ],
    )
