import os
from pathlib import Path

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.tree import DecisionTreeClassifier

from pslpipe import (
    CreditScorecard,
    OrdinalScoringList,
    ProbabilisticScoringList,
    PslpipeError,
    PUClassifier,
    SurvivalScoringList,
    load,
    validate,
)
from pslpipe_plugins.cluster.scheduler import LOOPBACK, DaskCluster
from pslpipe_plugins.searches.greedy import Greedy
from pslpipe_plugins.validation.partitioned import held_out
from tables import SPECIAL, applications, clinic, fit, printed, risk, three_classes

X, Y = clinic(40_000, gaps=0.1)
X.loc[39_000, "ward"] = "rare"


def parted(*parts):
    return [dd.from_pandas(part, npartitions=10) for part in parts]


@pytest.fixture
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "weights", [None, Y.index.to_series() % 3, X.age / 40], ids=["none", "frequencies", "fractions"]
)
def test_partitions_give_the_card_of_one_machine(weights):
    here, there = fit(X, Y, weights, max_stages=4), fit(*parted(X, Y, *[weights] * (weights is not None)), max_stages=4)
    assert printed(there) == printed(here)
    assert there.card_.columns == here.card_.columns
    assert there.predict_interval(X) == pytest.approx(here.predict_interval(X))


def test_other_components_and_more_classes_run_unchanged():
    table, y = three_classes(900)
    settings = {"search": "refine", "calibrator": "beta", "stage_loss": "brier", "binarizer": "bisect", "max_stages": 2}
    assert fit(*parted(table, y), **settings).card_ == fit(table, y, **settings).card_


def test_prediction_goes_partition_by_partition():
    psl, (table,) = fit(X, Y), parted(X)
    lazy = psl.predict_proba(table, stage=2)
    assert lazy.npartitions == 10
    assert np.array_equal(lazy.compute(), psl.predict_proba(X, stage=2))
    assert psl.score(*parted(X, Y)) == psl.score(X, Y)
    assert psl.decide(table).compute().equals(psl.decide(X))


def test_what_needs_all_rows_is_refused():
    for attempt in (
        lambda: fit(*parted(X, Y), pu="spies"),
        lambda: PUClassifier().fit(parted(X)[0], Y),
        lambda: fit(*parted(X, Y), max_bins=None),
    ):
        with pytest.raises(PslpipeError, match="all the rows"):
            attempt()


def test_a_fit_survives_a_worker_that_is_killed(client):
    def greedy_with_a_failure(problem):
        problem.extend([], shortlist=6)
        victim = next(address for address, keys in client.has_what().items() if keys)
        os.kill(client.run(os.getpid, workers=[victim])[victim], 9)
        return Greedy()(problem)

    assert (
        fit(*parted(X, Y), search=greedy_with_a_failure, max_stages=3).card_
        == fit(X, Y, search="greedy", max_stages=3).card_
    )


def test_folds_resamples_and_bags_spread_over_the_cluster(client):
    table, y = X[:600], Y[:600]
    psl, bagged = (
        fit(table, y, max_stages=2),
        PUClassifier(DecisionTreeClassifier(), "bagging", prior=0.5).set_params(sampler__bags=10),
    )
    expected = validate(psl, table, y, bootstrap=4)["bootstrap"], risk(bagged.fit(table, y), table)
    with joblib.parallel_config(backend="dask"):
        for work, wanted in zip(
            (lambda: validate(psl, table, y, bootstrap=4)["bootstrap"], lambda: risk(bagged.fit(table, y), table)),
            expected,
            strict=True,
        ):
            before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
            assert np.array_equal(work(), wanted, equal_nan=True)
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > before


def test_the_command_line_fits_parquet_parts(program, tmp_path):
    parted(X.assign(outcome=Y))[0].to_parquet(tmp_path / "parts", write_index=False)
    done = program(
        "run", "parts/*.parquet", "--target", "outcome", "--scheduler", "local", "--max-stages", 3, "--out", "card.json"
    )
    assert load(tmp_path / "card.json") == fit(X, Y, max_stages=3).card_
    assert "held-out rows" in done.stdout


def test_stored_indexes_codes_row_numbers_and_people_are_treated_as_on_one_machine(cli):
    rng = np.random.default_rng(0)
    table = X.assign(seq=X.index, twin=X.age, patient_id=X.index // 4, outcome=Y.to_numpy()[X.index // 4 * 4])
    table["unit"] = X.index // 8000 * 2 + (table.outcome == (rng.random(len(X)) < 0.7))
    Path("parts").mkdir()
    for number in range(5):
        part = table[number * 8000 : (number + 1) * 8000]
        part.set_index("age").to_parquet(f"parts/{number}.parquet")
    lazy = DaskCluster().read("parts")
    there = fit(lazy.drop(columns="outcome").astype({"unit": "category"}), lazy["outcome"], max_stages=4)
    here = fit(
        lazy.drop(columns="outcome").compute().astype({"unit": "category"}), table.outcome.to_numpy(), max_stages=4
    )
    assert list(here.left_out_) == ["seq", "patient_id", "twin"]
    assert (there.left_out_, there.group_, there.columns_) == (here.left_out_, "patient_id", here.columns_)
    assert printed(there) == printed(here)
    assert there.predict_interval(table) == pytest.approx(here.predict_interval(table))


def test_a_rare_tail_is_found_across_partitions():
    table, y = X[["noise"]].copy(), Y * (Y.index % 500 == 0)
    table.loc[7::3000, "noise"], y[7::3000] = 50, 1
    assert printed(fit(*parted(table, y))) == printed(fit(table, y))


def test_new_kinds_of_card_run_on_partitions_or_refuse_clearly():
    X, y = applications(5000)
    table = dd.from_pandas(X.assign(bad=y), npartitions=3)
    parts, settings = (table.drop(columns="bad"), table["bad"]), {"special_values": SPECIAL, "min_sensitivity": 0.8}
    assert risk(fit(*parts, **settings), X) == pytest.approx(risk(fit(X, y, **settings), X))
    for model in (
        CreditScorecard(),
        OrdinalScoringList(),
        SurvivalScoringList(1),
        ProbabilisticScoringList(event_rate=0.1),
    ):
        with pytest.raises(PslpipeError, match="in one place"):
            model.fit(*parts)


def test_held_out_figures_keep_a_persons_rows_together():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(300), 8)
    table = pd.DataFrame(rng.normal(size=(300, 8))[person]).add_prefix("x").assign(patient_id=person, y=(person % 2))
    parts = dd.from_pandas(table.sample(frac=1, random_state=0).reset_index(drop=True), npartitions=3)
    aucs = [
        held_out(fit(parts.drop(columns="y"), parts["y"], group=group), parts, "y", None)["performance"]["auc"].item()
        for group in (None, "auto")
    ]
    assert aucs[0] > 0.6  # the card knows the people by heart
    assert aucs[1] == pytest.approx(0.5, abs=0.06)
