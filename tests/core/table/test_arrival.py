"""The same table scores alike however it arrives."""

import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pslpipe import DataError, PslpipeWarning, evaluate, validate
from pslpipe.table.columns import Column
from tables import clinic, fit, printed, risk

X, Y = clinic()
CODED = pd.DataFrame(
    {
        "code": (X.age // 10).map("{:02}".format),
        "flag": np.where(X.marker > 1.5, "yes", "no"),
        "ward": X.ward.replace("north", "Nörd"),
    }
)
ARRIVALS = {
    "whole numbers": CODED.assign(code=CODED.code.astype(int), flag=(CODED.flag == "yes") * 1),
    "floats": CODED.assign(code=CODED.code.astype(float), flag=(CODED.flag == "yes") * 1.0),
    "decimals": CODED.assign(
        code=(CODED.code + ".000").map(Decimal), flag=CODED.flag.map({"yes": Decimal("1.00"), "no": Decimal("0E-9")})
    ),
    "binary strings": CODED.map(str.encode),
    "decomposed accents": CODED.map(lambda cell: unicodedata.normalize("NFD", cell)),
}


@pytest.mark.parametrize("form", ARRIVALS)
def test_codes_flags_and_words_score_alike_in_any_type(form):
    psl, arrived = fit(CODED, Y), ARRIVALS[form]
    assert {question.column for question in psl.questions_[: psl.best_stage_]} == set(CODED)
    assert np.array_equal(risk(psl, arrived), risk(psl, CODED))
    assert np.array_equal(risk(psl, arrived[:1]), risk(psl, CODED[:1]))


@pytest.mark.parametrize("form", ["binary strings", "decomposed accents"])
def test_words_give_the_same_card_in_any_type(form):
    assert printed(fit(ARRIVALS[form], Y.map(Decimal))) == printed(fit(CODED, Y))


@given(st.sets(st.integers(0, 999), min_size=2), st.integers(1, 4))
def test_a_padded_code_is_found_by_its_number(numbers, width):
    column = Column("code", "category", tuple(f"{number:0{width}}" for number in sorted(numbers)))
    for cells in (sorted(numbers), [f"{number}.0" for number in sorted(numbers)]):
        assert column.read(np.array(cells)).tolist() == list(range(len(numbers)))


def test_a_number_that_two_codes_share_is_not_guessed():
    assert np.isnan(Column("icd", "category", ("250.10", "250.100")).position_of(250.1))


def test_a_lazy_frame_is_collected():
    assert printed(fit(pl.from_pandas(X).lazy(), Y)) == printed(fit(X, Y))


def test_a_column_of_lists_is_named():
    nested = X.assign(tags=[[1, 2]] * len(X))
    with pytest.warns(PslpipeWarning, match="Left out 'tags': it holds lists"):
        psl = fit(nested, Y)
    with pytest.raises(DataError, match="'age' holds lists"):
        psl.predict(nested.assign(age=nested.tags))


def test_rows_that_their_labels_pair_otherwise_are_refused():
    psl, shuffled = fit(X, Y), Y.sample(frac=1, random_state=0)
    for attempt in (
        lambda: fit(X, shuffled),
        lambda: fit(X, Y, shuffled + 1),
        lambda: psl.score(X, shuffled),
        lambda: validate(psl, X, shuffled),
        lambda: evaluate(psl, X, shuffled),
    ):
        with pytest.raises(DataError, match="same index labels in different orders"):
            attempt()
    assert printed(fit(X.set_axis(X.index + 5000), Y)) == printed(psl)
