"""Proposes cycles, with no thought of how they will be ranked."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from pslpipe import BoolArray, DataError, FloatArray, IntArray
from pslpipe_plugins.cycles.alignment import DROPPED, INSERTED, LEAST_ALPHABET, MATCHED, Alignment, align, naming_costs
from pslpipe_plugins.cycles.seeds import Seed, find_seeds

MOST_ACTIONS = 500_000
VOTES = 12
LEAST_ROUNDS = 1.7
# From this many rounds on, a majority is a better judge than the saving, whose prices are fixed for rare slips.
MANY_ROUNDS = 20
# An action that is inserted at one place in this share of the rounds is tried as a part of the cycle.
TRIAL_SHARE = 0.2
# A place is weak if it is matched less than this share as often as the median one.
WEAK_PLACE = 0.85
# A first consensus needs only the actions near its seed: on each side, this many, or this many rounds.
WINDOW, WINDOW_ROUNDS = 600, 5
WHOLE_LOG = slice(0, None)
# A cycle explains another's actions if it matches this share of them.
SAME_ACTIONS = 0.6
# A cycle this many times as long as another may hold it as an inner loop.
OUTER_LOOP = 1.5


class Candidate(NamedTuple):
    cycle: str  # one character for each action
    alignment: Alignment

    @property
    def matches(self) -> IntArray:
        """The times in the log at which an action follows the cycle."""
        return np.asarray(self.alignment.time[self.alignment.kind == MATCHED])

    @property
    def rounds(self) -> float:
        return len(self.matches) / len(self.cycle)


class Log:
    """A log as `text`, with one character for each action, and as `codes`; and the `candidates` that it repeats."""

    def __init__(self, actions: Sequence[Hashable]) -> None:
        if len(actions) > MOST_ACTIONS:
            raise DataError(
                f"The log has {len(actions):,} actions, above the limit of {MOST_ACTIONS:,}. Take its latest part."
            )
        # NaN equals nothing, not even itself.
        actions = [None if isinstance(action, float) and np.isnan(action) else action for action in actions]
        self.alphabet = list(dict.fromkeys(actions))
        code_of = {action: code for code, action in enumerate(self.alphabet)}
        self.text = "".join([chr(code_of[action]) for action in actions])
        self.codes = _codes(self.text)
        self._naming = naming_costs(self.codes)
        self.candidates = self._candidates()

    def actions_of(self, candidate: Candidate) -> tuple[Hashable, ...]:
        """The cycle, from where its first occurrence starts."""
        start = candidate.alignment.place[0]
        return tuple(self.alphabet[ord(letter)] for letter in candidate.cycle[start:] + candidate.cycle[:start])

    def _candidates(self) -> list[Candidate]:
        """The cycles that repeat, aligned to the whole log, with the greatest saving first."""
        found: list[Candidate] = []
        for seed in find_seeds(self.text, self.codes):
            window = _window_around(seed)
            local = self._consensus(seed.cycle, window)
            if not self._repeats(local):
                continue
            # Most seeds lead to a cycle that is known already, and a window shows that at little cost.
            rivals = (self._aligned(known.cycle, window) for known in found)
            if any(self._supersedes(rival, local) for rival in rivals):
                continue
            candidate = self._pruned(self._consensus(local.cycle, WHOLE_LOG))
            if candidate.rounds >= LEAST_ROUNDS:
                found.append(candidate)
        found.sort(key=self._fitted_saving, reverse=True)
        kept: list[Candidate] = []
        for candidate in found:
            if not any(self._supersedes(rival, candidate) for rival in kept):
                kept.append(candidate)
        return sorted(kept, key=lambda candidate: -candidate.alignment.saving)

    def _supersedes(self, rival: Candidate, candidate: Candidate) -> bool:
        """Whether the rival describes the same actions at least as briefly, and is no outer loop around the candidate.

        Many rounds of a routine, slips and all, also repeat. They save about as much as the routine does, so a ranking
        that favours length must not be offered them.
        """
        if len(rival.cycle) >= OUTER_LOOP * len(candidate.cycle):
            return False
        if rival.cycle in _rotations(candidate.cycle):
            return True
        if np.isin(candidate.matches, rival.matches).mean() < SAME_ACTIONS:
            return False
        if rival.rounds < MANY_ROUNDS:
            return rival.alignment.saving >= candidate.alignment.saving
        return self._fitted_saving(rival) >= self._fitted_saving(candidate)

    def _fitted_saving(self, candidate: Candidate) -> float:
        """The saving with slips priced at their observed rates. At fixed prices, it pays to take in a common stray."""
        kind, _, time, _ = candidate.alignment
        strays = self.codes[time[(kind != MATCHED) & (kind != DROPPED)]]
        stretches = 1 + np.count_nonzero(np.diff(time) > 1)
        cost = _entropy(kind) + stretches * np.log(len(self.codes)) + self._naming[_codes(candidate.cycle)].sum()
        stray_saving = self._naming[strays].sum() - _entropy(strays)
        return float(self._naming[self.codes[candidate.matches]].sum() + stray_saving - cost)

    def _consensus(self, cycle: str, window: slice) -> Candidate:
        """Let the occurrences outvote the cycle's own slips."""
        best = self._aligned(cycle, window)
        for _ in range(VOTES):
            has_many_rounds = best.rounds >= MANY_ROUNDS
            voted = self._voted(best)
            if has_many_rounds and voted == best.cycle:
                voted = self._voted(self._extended(best, window))
            if not voted or voted == best.cycle:
                break
            new = self._aligned(voted, window)
            if not has_many_rounds and new.alignment.saving <= best.alignment.saving:
                break
            best = new
        return best

    def _pruned(self, candidate: Candidate) -> Candidate:
        """The consensus reached without the candidate's weak places, if that describes the log more briefly.

        A common stray can hold a place against the vote, by matching wherever it replaced a neighbour.
        """
        for _ in range(VOTES):
            kind, place = candidate.alignment.kind, candidate.alignment.place
            matched = np.bincount(place[kind == MATCHED], minlength=len(candidate.cycle))
            is_strong = matched >= WEAK_PLACE * np.median(matched)
            if candidate.rounds < MANY_ROUNDS or is_strong.all():
                break
            pruned = self._consensus("".join(compress(candidate.cycle, is_strong)), WHOLE_LOG)
            if self._fitted_saving(pruned) <= self._fitted_saving(candidate):
                break
            candidate = pruned
        return candidate

    def _extended(self, candidate: Candidate, window: slice) -> Candidate:
        """The candidate with its commonly inserted actions, for a vote to keep or reject.

        Slips beside a missing action scatter its votes over several places, until it has a place in the cycle.
        """
        kind, place, time, _ = candidate.alignment
        inserted = kind == INSERTED
        passes = np.bincount(place[~inserted], minlength=len(candidate.cycle))
        insertions = Counter(zip(place[inserted].tolist(), self.codes[time[inserted]].tolist(), strict=True))
        letters = list(candidate.cycle)
        for (j, code), count in insertions.most_common():
            # One action a place, since the counts do not tell in which order several would come.
            if count >= TRIAL_SHARE * passes[j] and len(letters[j]) == 1:
                letters[j] += chr(code)
        cycle = "".join(letters)
        return candidate if cycle == candidate.cycle else self._aligned(cycle, window)

    def _repeats(self, candidate: Candidate) -> bool:
        """Whether it comes round about twice or more, and more exactly than actions of these frequencies do by chance."""
        if candidate.rounds < LEAST_ROUNDS:
            return False
        shares = (np.bincount(self.codes) + 1) / (len(self.codes) + LEAST_ALPHABET)
        # The alignment names actions at bounded prices, and so overrates the matches of a very frequent one.
        overrated = self._naming + np.log(shares)
        luck = overrated[self.codes[candidate.matches]].sum() - overrated[_codes(candidate.cycle)].sum()
        return len(self.alphabet) == 1 or bool(candidate.alignment.saving - luck > np.log(len(self.codes)) + 1)

    def _aligned(self, cycle: str, window: slice) -> Candidate:
        cycle = cycle[: (cycle * 2).index(cycle, 1)]  # abab is ab
        alignment = align(self.codes[window], _codes(cycle), self._naming)
        return Candidate(cycle, alignment._replace(time=alignment.time + window.start))

    def _voted(self, candidate: Candidate) -> str:
        kind, place, time, _ = candidate.alignment
        if not len(kind):
            return candidate.cycle
        passes, kept = (
            np.bincount(place[steps], minlength=len(candidate.cycle)) for steps in (kind != INSERTED, kind == MATCHED)
        )
        letters = list(candidate.cycle)
        doubtful = (2 * kept <= passes) & ~_is_in_full_run(candidate.cycle, kept / np.maximum(passes, 1))
        for j in np.flatnonzero(doubtful).tolist():
            steps = np.flatnonzero((place == j) & (kind != INSERTED))
            votes = Counter("" if kind[step] == DROPPED else self.text[time[step]] for step in steps)
            letters[j] = votes.most_common(1)[0][0] if votes else ""
        runs: dict[tuple[int, int], str] = defaultdict(str)
        for number, step in enumerate(np.flatnonzero(kind == INSERTED).tolist()):
            runs[int(place[step]), step - number] += self.text[time[step]]
        for (j, run), count in Counter((j, run) for (j, _), run in runs.items()).items():
            letters[j] += run * int(2 * count >= passes[j])
        return "".join(letters)


def _window_around(seed: Seed) -> slice:
    reach = max(WINDOW, WINDOW_ROUNDS * len(seed.cycle))
    return slice(max(seed.time - reach, 0), seed.time + reach)


def _entropy(symbols: IntArray) -> float:
    """The nats that it takes to name them all, at their own frequencies."""
    counts = np.unique(symbols, return_counts=True)[1]
    return float(-counts @ np.log(counts / len(symbols)))


def _is_in_full_run(cycle: str, match_rates: FloatArray) -> BoolArray:
    """For each place, whether it lies in a run of one action that is matched about as often as its length predicts.

    The alignment charges every drop in such a run to the same place, which would lose a vote of its own.
    """
    codes = _codes(cycle)
    begins_run = codes != np.roll(codes, 1)
    run = np.cumsum(begins_run) % max(begins_run.sum(), 1)  # the last run may wrap around the end
    lengths = np.bincount(run)
    matched = np.bincount(run, weights=match_rates)
    is_full = (lengths > 1) & (matched > (lengths - 0.5) * np.median(match_rates))
    return np.asarray(is_full[run])


def _codes(text: str) -> IntArray:
    return np.fromiter(map(ord, text), np.int32, len(text))


def _rotations(cycle: str) -> Iterator[str]:
    return (cycle[i:] + cycle[:i] for i in range(len(cycle)))
