"""Whatever a user passes as a loss, turned into one that the engine can call, or refused."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import attrs
import numpy as np

from pslpipe.arrays import FloatArray
from pslpipe.counts.tables import CountTables
from pslpipe.errors import SettingError, no_such
from pslpipe.plugin.options import name_of
from pslpipe.plugin.registry import registry
from pslpipe.search.judging import StageLoss

CASCADES: dict[str, Callable[[FloatArray], Any]] = {"sum": np.add.reduce, "last": lambda losses: losses[-1]}


class Scorer(Protocol):
    """One figure for 0/1 outcomes and their predicted risks. It must honour `sample_weight`.

    Lower is better, unless the scorer has the attribute `greater_is_better = True`. An optional
    `on_tables(tables, risk)` gives the same figure for a whole batch of count tables at once.
    """

    def __call__(self, y_true: Any, y_prob: Any, /, sample_weight: Any = None) -> float: ...


@attrs.frozen
class ScorerLoss:
    """A scorer as a stage loss. To the scorer, a count table is two weighted rows for each total."""

    scorer: Any

    @property
    def __name__(self) -> str:
        return name_of(self.scorer)

    @property
    def sign(self) -> float:
        return -1.0 if getattr(self.scorer, "greater_is_better", False) else 1.0

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        sign = self.sign
        if hasattr(self.scorer, "on_tables"):
            return np.asarray(sign * np.asarray(self.scorer.on_tables(tables, risk), dtype=float))
        y = np.repeat([0, 1], risk.shape[1])
        weights, risks = np.hstack([tables.non_events, tables.events]), np.hstack([risk, risk])
        score = weighted(self.scorer)
        return np.array([sign * score(y[w != 0], p[w != 0], w[w != 0]) for w, p in zip(weights, risks, strict=True)])


def weighted(scorer: Any) -> Callable[[Any, Any, Any], float]:
    """The scorer with the weights as its third argument, whether it takes them by name or by position."""
    if _accepts(scorer, "y_true", "y_prob", sample_weight=None):
        return lambda y, risk, weights: float(scorer(y, risk, sample_weight=weights))
    return lambda y, risk, weights: float(scorer(y, risk, weights))


def _accepts(function: Any, *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def loss_component(choice: Any) -> Any:
    """A name may be a stage loss's or a scorer's."""
    losses, scorers = registry().family("losses"), registry().family("scorers")
    if isinstance(choice, str) and choice not in losses.names():
        if choice not in scorers.names():
            raise SettingError(no_such("stage loss or scorer", choice, dict.fromkeys(losses.names() + scorers.names())))
        return scorers.create(choice)
    return losses.create(choice)


def stage_loss(choice: Any) -> StageLoss:
    """A registered stage loss stands as it is. Anything else is a `Scorer` if it takes weights, as that contract asks."""
    component, losses = loss_component(choice), registry().family("losses")
    if losses.holds(choice):
        return cast(StageLoss, component)
    if not callable(component):
        raise SettingError(f"stage_loss must be a name, a loss or a function, not {choice!r}.")
    is_scorer = _accepts(component, None, None, sample_weight=None) or _accepts(component, None, None, None)
    loss: StageLoss = ScorerLoss(component) if is_scorer else component
    probe(loss)
    return loss


def probe(loss: StageLoss) -> None:
    """Refuse a loss that would send the search the wrong way."""

    def try_on(events: Sequence[float], non_events: Sequence[float], risk: list[float]) -> float:
        tables = CountTables(np.arange(len(risk)), np.array([events], float), np.array([non_events], float))
        try:
            return float(loss(tables, np.array([risk]))[0])
        except Exception as error:
            raise SettingError(
                f"{name_of(loss)} does not work as a stage loss ({type(error).__name__}: {error}). It must take "
                "(y_true, y_prob, sample_weight), or (tables, risk)."
            ) from error

    perfect, reversed_ = try_on([0, 5], [5, 0], [0.01, 0.99]), try_on([5, 0], [0, 5], [0.01, 0.99])
    if perfect > reversed_:
        raise SettingError(
            f"{name_of(loss)} rates perfect predictions worse than reversed ones. If higher is better, set "
            "greater_is_better = True on the function; if you have, remove it."
        )
    weightings = [([1, 1, 1, 1], [1, 1, 1, 1]), ([1, 2, 5, 90], [70, 6, 3, 1]), ([30, 2, 5, 1], [1, 6, 3, 90])]
    losses = {try_on(events, non_events, [0.1, 0.4, 0.6, 0.9]) for events, non_events in weightings}
    if isinstance(loss, ScorerLoss) and len(losses) == 1:
        raise SettingError(f"{name_of(loss)} ignores sample_weight, so it cannot judge count tables. Weight its rows.")


def cascade_loss(choice: Any) -> Callable[[FloatArray], float]:
    if not callable(choice) and not (isinstance(choice, str) and choice in CASCADES):
        raise SettingError(no_such("cascade loss", choice, [*CASCADES, "or a function of the stage losses"]))
    aggregate = choice if callable(choice) else CASCADES[choice]
    return lambda losses: float(aggregate(losses))
