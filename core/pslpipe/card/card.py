"""`Card`: what users call on a fitted card, with tables of their own."""

import html
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card import storage
from pslpipe.card.data import CardData
from pslpipe.card.frame import stage_frame
from pslpipe.card.groups import as_risk_groups
from pslpipe.card.questions import answers_of
from pslpipe.card.reasons import reasons
from pslpipe.card.stopping import Stopping, rule_out_threshold, threshold_of
from pslpipe.errors import CardError, PluginError, SettingError
from pslpipe.plugin.options import name_of, with_options
from pslpipe.plugin.registry import registry
from pslpipe.table.captions import Entry, read_codebook
from pslpipe.table.columns import Layout
from pslpipe.table.frames import Table, by_partition
from pslpipe.threads import in_threads, thread_count

BLOCK_ROWS = 65536
Names = Sequence[str] | Mapping[str, str] | None


@attrs.frozen(repr=False)
class Card(CardData):
    """A probabilistic scoring list: its `questions`, and a table of risks for each of its `stages`.

    It predicts, prints, exports and saves itself. `pslpipe.card.CardData` describes its fields.
    """

    # The estimator's names, so that a loaded card stands in for it.
    questions_ = property(lambda self: list(self.questions))
    rules_ = property(lambda self: list(self.rules))
    best_stage_ = property(lambda self: self.default_stage)
    stage_losses_ = property(lambda self: np.array(self.stage_losses))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.inputs, self.named_inputs)

    def with_threshold(self, threshold: float | None) -> Self:
        """The same card, to act on above this risk. None leaves it as it is."""
        if threshold is None:
            return self
        self.require_two_classes("A threshold")
        return attrs.evolve(self, threshold=threshold_of(threshold), min_sensitivity=None)

    def with_choices(
        self, threshold: float | None = None, min_sensitivity: float | None = None, risk_groups: Any = None
    ) -> Self:
        """The same card with these settings of `ProbabilisticScoringList`. None leaves one as it is."""
        card = self.with_threshold(threshold)
        if min_sensitivity is not None:
            if threshold is not None:
                raise SettingError("A least sensitivity chooses the threshold, so give only one of the two.")
            chosen = rule_out_threshold(self, min_sensitivity)
            card = attrs.evolve(self, threshold=chosen, min_sensitivity=float(min_sensitivity))
        if risk_groups is None:
            return card
        self.require_two_classes("A risk group")
        return attrs.evolve(card, risk_groups=as_risk_groups(risk_groups))

    def with_labels(self, labels: Any) -> Self:
        """The same card with the words that `labels` gives for its columns and their values. All others stay."""
        codebook = read_codebook([*self.inputs, self.outcome.name], labels)

        def captioned(named: Any) -> Any:
            return attrs.evolve(named, caption=named.caption.updated_by(codebook.get(named.name, Entry()).caption))

        questions = tuple(question.with_sources(captioned) for question in self.questions)
        return attrs.evolve(self, outcome=captioned(self.outcome), questions=questions)

    def read(self, X: Any, stage: int | None = None) -> dict[str, FloatArray]:
        """The values of the columns that the stage needs. The others may be absent."""
        return self._layout.read(Table(X), self.columns_by_stage[self.stage_number(stage)])

    def answers(self, X: Any, stage: int | None = None) -> IntArray:
        """Each value's band, or `Question.not_known`, at `[question, row]`, for the questions up to the stage."""
        return np.asarray(self._in_blocks(X, stage, lambda answers: answers, axis=1))

    def _in_blocks(self, X: Any, stage: int | None, result_of: Callable[[IntArray], Any], axis: int) -> Any:
        """Something of the answers, for a block of rows at a time, so that threads can share the work in little memory."""
        table, last = Table(X), self.stage_number(stage)
        questions, columns = self.questions[:last], self.columns_by_stage[last]
        if table.n_rows == 1:  # where arrays would cost far more than the work
            case = self._layout.read_first(table, columns)
            given = [question.answer_in(case) for question in questions]
            return result_of(np.array(given, np.uint16).reshape(last, 1))
        values = self._layout.read(table, columns)

        def of_block(start: int) -> Any:
            block = {name: column[start : start + BLOCK_ROWS] for name, column in values.items()}
            return result_of(answers_of(questions, block, min(BLOCK_ROWS, table.n_rows - start)))

        starts = range(0, max(table.n_rows, 1), BLOCK_ROWS)
        results = in_threads(of_block, starts, thread_count(table.n_rows * last, None))
        return results[0] if len(results) == 1 else np.concatenate(results, axis=axis)

    @by_partition
    def total_points(self, X: Any, stage: int | None = None) -> IntArray:
        """Each row's total; for a multiclass card, one column for each class."""
        totals = self.shown_totals(self.totals_of(self.answers(X, stage)))
        return totals.T if self.multiclass else totals[0]

    @by_partition
    def predict_proba(self, X: Any, stage: int | None = None) -> FloatArray:
        """Each class's probability, in the order of `classes_`."""
        return np.asarray(self._in_blocks(X, stage, self.probabilities_of, axis=0))

    @by_partition
    def predict(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The most probable class; of equals, the first."""
        return np.asarray(self.classes_.take(self.predict_proba(X, stage).argmax(axis=1)))

    @by_partition
    def predict_risks(self, X: Any, stage: int | None = None) -> pd.DataFrame:
        """A column for each event whose risk the card prints."""
        self.require_two_classes("A frame of risks")
        answers, names = self.answers(X, stage), [curve.name for curve in self.curves]
        return pd.DataFrame(
            self.curves_of(answers) if names else self.risks_of(answers), Table(X).index, names or ["risk"]
        )

    @by_partition
    def predict_group(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The name of each row's risk group."""
        if self.risk_groups is None:
            raise CardError("This card has no risk groups. Give it some with --risk-groups (risk_groups=).")
        return self.risk_groups.names_of(self.risks_of(self.answers(X, stage))[:, 0])

    @by_partition
    def predict_interval(self, X: Any, level: float = 0.95, stage: int | None = None) -> FloatArray:
        """Lower and upper bounds on the risk of the event. Where an answer is not known, they cover all its bands."""
        return self.interval_of(self.answers(X, stage), level)

    @by_partition
    def decide(
        self,
        X: Any,
        threshold: float | None = None,
        *,
        miss_cost: float | None = None,
        stop_at_interval: bool = False,
        level: float = 0.95,
        stage: int | None = None,
    ) -> pd.DataFrame:
        """Each row's decision, from as few questions as settle it: a frame of decision, probability, stage and cost.

        A row stops once no remaining answer could change the decision of `stage` or, with `stop_at_interval`, once
        its interval at `level` clears the threshold. The threshold is given, or follows from `miss_cost`, the cost of a
        missed event where a false alarm costs 1; or else it is the card's, or 0.5. Where values that are not known could
        change the decision, `depends_on` names them.
        """
        stopping = Stopping(self, threshold_of(threshold, miss_cost), stage)
        return stopping.decide(self.answers(X, stage), level if stop_at_interval else None).set_axis(Table(X).index)

    @by_partition
    def reasons(self, X: Any, top: int = 3, stage: int | None = None, *, adverse: bool | None = None) -> pd.DataFrame:
        """For each row, the questions whose points lie furthest from their mean in training, with that distance.

        With `adverse`, only those that raise the risk, each once, under its reason code and words. That is the default for
        a card on which higher is safer.
        """
        return reasons(self, self.answers(X, stage), top, adverse).set_axis(Table(X).index)

    def unknown(self, X: Any, stage: int | None = None) -> dict[str, BoolArray]:
        """For each column that the stage reads, the rows where it is missing or holds a category new to the card."""
        values, found = self.read(X, stage), {}
        for column in self.columns_by_stage[self.stage_number(stage)]:
            found[column.name] = np.isnan(values[column.name]) & (values.get(column.special_column.name, 0) == 0)
        return found

    def describe(
        self,
        max_stage: int | None = None,
        feature_names: Names = None,
        threshold: float | None = None,
        *,
        grid: bool = False,
    ) -> str:
        """The card as text, up to its default stage or `max_stage`. With a threshold, it says where to stop.

        `threshold` stands in for the card's. `feature_names` renames the columns: a list for all inputs, or a mapping for some.
        `grid` adds the risk at every total of every stage.
        """
        names = self._renamed(feature_names)
        return str(self.export("text", self._last_shown(max_stage), threshold=threshold, names=names, grid=grid))

    def inspect(self, max_stage: int | None = None, feature_names: Names = None) -> pd.DataFrame:
        """The card as a frame: a row for each stage, with its bands and a column of risks for each total."""
        return stage_frame(self, self._last_shown(max_stage), self._renamed(feature_names))

    def _last_shown(self, max_stage: int | None) -> int:
        return self.stage_number(None if max_stage is None else min(max_stage, len(self.questions)))

    def _renamed(self, names: Names) -> Mapping[str, str]:
        if names is None or isinstance(names, Mapping):
            return names or {}
        if len(names) != len(self.inputs):
            raise SettingError(f"feature_names has {len(names)} names for {len(self.inputs)} columns.")
        return dict(zip(self.inputs, names, strict=True))

    def export(self, to: Any, stage: int | None = None, **options: Any) -> Any:
        """The card up to a stage, as text or bytes, from an exporter such as "sql", with that exporter's options."""
        exporter = with_options(registry().family("exporters").create(to), options)
        result = exporter(self, self.stage_number(stage))
        if not isinstance(result, str | bytes):
            raise PluginError(f"{name_of(exporter)} must return text or bytes, not {type(result).__name__}.")
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self, path)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.describe())}</pre>"

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"<Card for {self.outcome.name}: {len(self.questions)} questions, default stage {self.default_stage}>"


class Exporter(Protocol):
    """Writes the card up to a stage, as text or as bytes. Users' names and categories must stay text in the result.

    If it scores rows, it must agree with `card.total_points` on every one: `pslpipe.card.ScoringTable` says how. It
    raises `CardError` for a card that it cannot express. An optional attribute `suffix`, such as ".sql", lets
    `pslpipe export --out` choose it by a file's name.
    """

    def __call__(self, card: Card, stage: int, /) -> str | bytes: ...


def load(path: str | os.PathLike[str]) -> Card:
    """Open a saved card. The file is data: nothing in it is run or imported."""
    return storage.load(Card, path)
