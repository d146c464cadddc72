import attrs
import numpy as np
import pytest

from pslpipe.testing import check_component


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
        ("searches", lambda problem: [], "planted rule"),
    ],
)
def test_a_broken_promise_is_named(family, component, promise):
    with pytest.raises(AssertionError, match=promise):
        check_component(family, component)
