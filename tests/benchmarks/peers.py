"""pslpipe beside other libraries, each with its default settings."""

from statistics import geometric_mean

import numpy as np
from harness import DOCS, in_worker, publish, read

SLOW_PEERS = ("fasterrisk", "scikit-psl")


def small(options):
    from matplotlib.figure import Figure

    results = {
        library: in_worker(options, library, "cross_validate", 5, *options.paths) for library in ("pslpipe", "imodels")
    }
    for library in SLOW_PEERS:
        # From the smallest table up, until one takes too long.
        results[library] = [None] * len(options.paths)
        for i in np.argsort([read(path)[0].size for path in options.paths]):
            if not (found := in_worker(options, library, "cross_validate", 5, options.paths[i], limit=options.seconds)):
                break
            results[library][i] = found[0]

    def cell(run):
        return f"{run[0] * 1000:,.0f} ms, {run[1]:.3f}, {run[2]:.3f}" if run else "not reached"

    rows = [
        {"table": path.stem} | {name: cell(runs[i]) for name, runs in results.items()}
        for i, path in enumerate(options.paths)
    ]
    means = {
        name: all(runs) and [geometric_mean(run[0] for run in runs), *np.mean(runs, axis=0)[1:]]
        for name, runs in results.items()
    }
    publish("small", [*rows, {"table": "mean"} | {name: cell(runs) if runs else "" for name, runs in means.items()}])
    ax = Figure((6.5, 4), layout="constrained").subplots()
    for name in list(results)[1:]:
        ratios = [
            (theirs[0] / ours[0], theirs[2] / ours[2])
            for theirs, ours in zip(results[name], results["pslpipe"], strict=True)
            if theirs
        ]
        ax.scatter(*np.reshape(ratios, (-1, 2)).T, label=name)
    ax.axhline(1, color="grey", lw=0.8), ax.axvline(1, color="grey", lw=0.8), ax.legend(loc="upper center")
    ax.set(
        xscale="log",
        xlabel="peer's fit time ÷ pslpipe's",
        ylabel="peer's test log loss ÷ pslpipe's",
        title="One point a table; up and right favour pslpipe",
    )
    ax.figure.savefig(DOCS / "images" / "peers.png", dpi=100)


def _sizes(label, found):
    return label | {
        "fit": f"{found[0]:.2f} s",
        "added memory": f"{found[1]:,.0f} MB",
        "predict all": f"{found[2]:.3f} s",
        "predict one": f"{found[3] * 1e6:,.0f} µs",
    }


def large(options):
    publish(
        "large",
        [
            _sizes({"library": name}, in_worker(options, name, "large", 1_000_000, 50))
            for name in ("pslpipe", "imodels")
        ],
    )


def scaling(options):
    cases = [
        (10**6, 20, 10, 0),
        (10**7, 20, 10, 0),
        (2000, 500, 10, 0),
        (2000, 5000, 10, 0),
        (10**6, 20, 10, 10_000),
        (10**6, 20, 40, 0),
    ]
    labels = [
        {"rows": f"{n:,}", "columns": f"{p:,}" + f" and one of {c:,} categories" * bool(c), "questions": k}
        for n, p, k, c in cases
    ]
    publish(
        "scaling",
        [
            _sizes(label, in_worker(options, "pslpipe", "large", *case))
            for label, case in zip(labels, cases, strict=True)
        ],
    )


def unlabelled(options):
    """It needs a table that determines the prior, which none of the packaged ones does reliably."""
    if (path := options.table("spambase")).stem != "spambase":
        print("unlabelled: skipped, since --tables holds no spambase.csv")
        return
    found = in_worker(options, "pslpipe", "unlabelled", path) | in_worker(options, "pulearn", "unlabelled", path)
    publish(
        "unlabelled",
        [
            {f"method, on {path.stem}": name, "AUC": f"{a:.3f}", "Brier": f"{b:.3f}", "fit": f"{t:.2f} s"}
            for name, (a, b, t) in found.items()
        ],
    )
