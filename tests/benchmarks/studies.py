"""The default card beside full models and other libraries' cards, from small studies to whole tables."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from harness import in_worker, publish

# Each model's environment.
MODELS = dict.fromkeys(("pslpipe", "pslpipe, no guide", "ridge", "boosted trees"), "pslpipe") | {
    library: library for library in ("imodels", "fasterrisk", "optbinning")
}


def studies(options):
    def runs_of(model):
        runs = in_worker(options, MODELS[model], "study_runs", model, *options.paths)
        return pd.DataFrame(runs).assign(model=model)

    with ThreadPoolExecutor(2) as pool:  # nothing is timed here
        runs = pd.concat(pool.map(runs_of, MODELS))
    by_table = runs.groupby(["model", "size", "table"], sort=False).mean().sort_index()

    def cell(model, size):
        means, slopes = by_table.loc[model, size].mean(), runs["slope"][(runs.model == model) & (runs["size"] == size)]
        return f"{means['log loss']:.3f}, {means['AUC']:.3f}, {slopes.median():.2f}"

    sizes = ["30 cases", "100 cases", "whole table"]
    publish("studies", [{"model": model} | {size: cell(model, size) for size in sizes} for model in MODELS])
    whole = by_table.xs("whole table", level="size")["log loss"].unstack("model")[list(MODELS)]
    publish(
        "studies by table",
        [
            {"table": table} | {model: f"{loss:.3f}" for model, loss in losses.drop("pslpipe, no guide").items()}
            for table, losses in whole.iterrows()
        ],
    )
