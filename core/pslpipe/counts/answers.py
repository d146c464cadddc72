"""Cases by their answers to a card's questions: all that is needed to give those questions their risks."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.questions import Question
from pslpipe.card.rules import YES
from pslpipe.compiling import kernel
from pslpipe.counts.patterns import Patterns
from pslpipe.counts.tables import CountTables


@attrs.frozen(eq=False)
class Answered:
    """`answers[question, case]`, and the weight of each class at `[column of points, case]`."""

    answers: IntArray
    events: FloatArray
    non_events: FloatArray

    @classmethod
    def of_rows(cls, answers: IntArray, shares: FloatArray, weights: FloatArray | None) -> Self:
        """`shares[column of points, row]` is the part of each row's weight that counts as an event."""
        weights = np.ones(answers.shape[1]) if weights is None else weights
        return cls(answers, shares * weights, (1 - shares) * weights)

    @classmethod
    def of_patterns(cls, questions: Sequence[Question], patterns: Patterns) -> Self:
        """The cases, from patterns that hold the answers to the questions' rules in order, and then a test for each
        special value. A question with such values and no rule has one more test, for a gap.
        """
        answers, first = np.empty((len(questions), patterns.answers.shape[1]), np.uint16), 0
        for question, out in zip(questions, answers, strict=True):
            bands = dict(zip(question.rules_met, question.band_of_level, strict=True))
            met, band_of = np.array(list(bands), np.uint8), np.array(list(bands.values()), np.uint16)
            _match_bands(patterns.answers[first : first + len(question.rules)], met, band_of, question.not_known, out)
            first += len(question.rules)
        for question, out in zip(questions, answers, strict=True):
            if question.class_special and not question.rules:
                out[patterns.answers[first + len(question.class_special)] == YES] = question.not_known
            for answer in range(question.n_ordinary, question.not_known):
                out[patterns.answers[first] == YES] = answer
                first += 1
            first += bool(question.class_special and not question.rules)
        return cls(answers, patterns.events, patterns.non_events)

    def of_questions(self, questions: Sequence[int]) -> Self:
        return attrs.evolve(self, answers=self.answers[list(questions)])

    def merged(self) -> Self:
        """The same cases, with those that answer alike merged into one."""
        pattern = np.zeros(self.answers.shape[1], np.int64)
        for given in self.answers:
            pattern = pd.factorize(pattern * (int(given.max()) + 1) + given)[0]
        example = np.empty(pattern.max() + 1, np.int64)
        example[pattern] = np.arange(len(pattern))
        events, non_events = (
            np.array([np.bincount(pattern, of_class) for of_class in weights], float)
            for weights in (self.events, self.non_events)
        )
        return type(self)(self.answers[:, example], events, non_events)

    def stage_tables(self, questions: Sequence[Question]) -> list[CountTables]:
        """For each column of points, the tables of stage 0 and each question. Their totals are the card's."""
        tables, answers = [], np.ascontiguousarray(self.answers, np.uint16)
        for k, (events, non_events) in enumerate(zip(self.events, self.non_events, strict=True)):
            points = [question.points_by_answer[k].tolist() for question in questions]
            low, high = (pick(np.cumsum([0, *map(pick, points)]).tolist()) for pick in (min, max))
            starts, counts = np.cumsum([0, *map(len, points)]), np.zeros((2, len(questions) + 1, high - low + 1))
            flat = np.array([value for by_answer in points for value in by_answer], np.int64)
            _tabulate_stages(answers, flat, starts, events, non_events, low, counts)
            tables.append(CountTables(np.arange(low, high + 1), counts[0], counts[1]))
        return tables

    def answer_counts(
        self, questions: Sequence[Question], balance: tuple[float, float] | None = None
    ) -> tuple[tuple[float, ...], ...]:
        """Each question's weight in each band, and last at "not known"."""
        non_event_factor, event_factor = balance or (1, 1)
        rows = self.events[0] / event_factor + self.non_events[0] / non_event_factor
        return tuple(
            tuple(np.bincount(given, rows, question.not_known + 1).tolist())
            for question, given in zip(questions, self.answers, strict=True)
        )


@kernel
def _match_bands(rule_answers: IntArray, met: IntArray, band_of: IntArray, not_known: int, out: IntArray) -> None:
    """Each pattern gets the band whose row of `met` holds its answers. Those of no band are a gap's."""
    for p in range(len(out)):
        out[p] = not_known
        for b in range(len(band_of)):
            rule = 0
            while rule < len(rule_answers) and rule_answers[rule, p] == met[b, rule]:
                rule += 1
            if rule == len(rule_answers):
                out[p] = band_of[b]
                break


@kernel
def _tabulate_stages(
    answers: IntArray,
    points: IntArray,
    starts: IntArray,
    events: FloatArray,
    non_events: FloatArray,
    low: int,
    counts: FloatArray,
) -> None:
    """Question `q` has its points from `starts[q]` on. O(cases × questions)."""
    for case in range(len(events)):
        total = -low
        for stage in range(len(answers) + 1):
            if stage:
                total += points[starts[stage - 1] + answers[stage - 1, case]]
            counts[0, stage, total] += events[case]
            counts[1, stage, total] += non_events[case]
