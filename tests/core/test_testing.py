import attrs
import dask.dataframe
import numpy as np
import pandas as pd
import pytest

from pslpipe import SoftLabels
from pslpipe.testing import check_component
from pslpipe_plugins.checks.examples import planted_table
from pslpipe_plugins.dynamic.predictor import with_trees
from pslpipe_plugins.dynamic.static import FixedOrder


@attrs.frozen
class RawRates:
    def fit(self, tables):
        return (tables.events + 0.5) / (tables.rows + 1)


@attrs.frozen
class ByTotal:
    def fit(self, tables):
        return np.broadcast_to(1 / (1 + np.exp(-tables.totals)), tables.events.shape)


@pytest.mark.parametrize(
    ("family", "component", "promise"),
    [
        ("calibrators", RawRates(), "never fall"),
        ("calibrators", ByTotal(), "shifted totals"),
        ("binarizers", lambda column: [0], "planted rule"),
        ("binarizers", lambda column: [column.n_cuts], "must return cuts from range"),
        ("losses", lambda tables, risk: tables.nats(risk) / tables.weight.sum(), "depend on the others"),
        ("scorers", lambda y, p, sample_weight=None: np.abs(y - p).mean(), "repeated rows"),
        ("exporters", lambda card, stage: str(card), "depend on the stage"),
        ("exporters", lambda card, stage: f"{stage} questions", "the card's cuts"),
        ("exporters", lambda card, stage: card.export("sql", stage).replace("<= 6", "< 6"), "must be the card's"),
        ("exporters", lambda card, stage: card.export("python", stage).replace(".lower()", ""), "must be the card's"),
        ("policies", lambda task: with_trees(task, FixedOrder(-np.array([0, 1, 0, 1.0]))), "planted column"),
        ("guides", lambda rows, required: SoftLabels(np.full((len(rows.labels), 2), 0.5)), "rate of events"),
        ("searches", lambda problem: [choice.rule for choice in problem.extend([])], "planted rule on 'ward'"),
        ("searches", lambda problem: [], "planted rule"),
    ],
)
def test_a_broken_promise_is_named(family, component, promise):
    with pytest.raises(AssertionError, match=promise):
        check_component(family, component)


@pytest.mark.filterwarnings("error")
def test_a_check_says_nothing_of_its_own_data():
    check_component("exporters", "sql")


@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet"])
def test_the_readers_keep_their_contract(name, tmp_path):
    path = tmp_path / f"table.{name}"
    getattr(planted_table()[0], "to_" + name.replace("xlsx", "excel"))(path, index=False)
    check_component("readers", name, path=path)


def test_a_reader_that_numbers_each_chunk_anew_is_caught():
    def reader(path, options):
        yield from [pd.DataFrame({"a": [1]})] * 2

    reader.suffixes = (".csv",)
    with pytest.raises(AssertionError, match="rows' numbers"):
        check_component("readers", reader, path="table.csv")


def test_the_dask_backend_keeps_its_contract():
    check_component("backends", "dask", convert=lambda part: dask.dataframe.from_pandas(part, npartitions=3))
