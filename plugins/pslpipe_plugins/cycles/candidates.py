"""Proposes cycles, with no thought of how they will be ranked."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from pslpipe import DataError, IntArray
from pslpipe_plugins.cycles.alignment import DROPPED, INSERTED, LEAST_ALPHABET, MATCHED, Alignment, align, naming_cost
from pslpipe_plugins.cycles.distance import are_near

MOST_ACTIONS, LONGEST_CYCLE = 500_000, 1000
ANCHORS, SEGMENTS, SEEDS, ROUNDS = 100, 12, 16, 4
LEAST_ROUNDS = 1.7
WEAKEST_SEED = 0.03  # of the strongest one's support
# Seeds this close would reach the same consensus.
SAME_SEED = 0.15
# A consensus needs only the actions near its seed. Only the results meet the whole log, as far as this much work goes.
WINDOW, MOST_WORK = 600, 100_000_000


class Candidate(NamedTuple):
    cycle: str  # one character for each action
    alignment: Alignment

    @property
    def matches(self) -> IntArray:
        """The times in the log at which an action follows the cycle."""
        return np.asarray(self.alignment.time[self.alignment.kind == MATCHED])


class Log:
    """A log as `text`, with one character for each action, and as `codes`; and the `candidates` that it repeats."""

    def __init__(self, actions: Sequence[Hashable]) -> None:
        if len(actions) > MOST_ACTIONS:
            raise DataError(
                f"The log has {len(actions):,} actions, above the limit of {MOST_ACTIONS:,}. Take its latest part."
            )
        actions = [None if isinstance(own, float) and np.isnan(own) else own for own in actions]  # NaN equals nothing
        self.alphabet = list(dict.fromkeys(actions))
        code_of = {action: code for code, action in enumerate(self.alphabet)}
        self.text = "".join([chr(code_of[action]) for action in actions])
        self.codes = _codes(self.text)
        local = {min(_rotations(own.cycle)): own for own in map(self._consensus, self._seeds()) if self._repeats(own)}
        best_first = sorted(local.values(), key=lambda own: -own.alignment.saving)
        kept = np.cumsum([len(own.cycle) for own in best_first]) * len(self.text) <= MOST_WORK
        kept[:2] = True
        self.candidates = [self._aligned(own.cycle, slice(0, None)) for own in compress(best_first, kept)]

    def actions_of(self, candidate: Candidate) -> tuple[Hashable, ...]:
        """The cycle, from where its first occurrence starts."""
        start = candidate.alignment.place[0]
        return tuple(self.alphabet[ord(letter)] for letter in candidate.cycle[start:] + candidate.cycle[:start])

    def _seeds(self) -> list[str]:
        """The typical stretch from each frequent action, or run of actions, to its next occurrence."""
        support: dict[str, float] = {}
        for times in self._anchors():
            starts = np.unique(np.linspace(0, len(times) - 2, SEGMENTS).astype(int)).tolist()
            if segments := [
                self.text[times[i] : times[i + 1]] for i in starts if times[i + 1] - times[i] <= LONGEST_CYCLE
            ]:
                agreement = (process.cdist(segments, segments, scorer=Levenshtein.normalized_similarity) ** 3).sum(
                    axis=1
                )
                typical = segments[int(agreement.argmax())]
                explained = (agreement.max() - 0.9) / len(starts) * len(times) * len(typical)
                support[typical] = max(support.get(typical, 0), explained)
        seeds, strongest = list[str](), max(support.values(), default=0)
        for seed in sorted(support, key=support.__getitem__, reverse=True):
            if (
                len(seeds) < SEEDS
                and support[seed] > WEAKEST_SEED * strongest
                and not any(_is_covered(seed, kept) for kept in seeds)
            ):
                seeds.append(seed)
        return seeds

    def _anchors(self) -> Iterator[list[int]]:
        # Runs of three serve a routine in which no action occurs just once.
        for size in (1, 3):
            times = defaultdict(list)
            for time in range(len(self.text) - size + 1):
                times[self.text[time : time + size]].append(time)
            yield from (own for own in sorted(times.values(), key=len, reverse=True)[:ANCHORS] if len(own) > 1)

    def _consensus(self, seed: str) -> Candidate:
        """Let the occurrences outvote the seed's own slips, for as long as that shortens the description."""
        at, reach = self.text.find(seed), max(WINDOW, 5 * len(seed))
        window = slice(max(at - reach, 0), at + reach)
        best = self._aligned(seed, window)
        for _ in range(ROUNDS):
            voted = self._voted(best) if len(best.alignment.kind) else best.cycle
            if (
                not voted
                or voted == best.cycle
                or (new := self._aligned(voted, window)).alignment.saving <= best.alignment.saving
            ):
                break
            best = new
        return best

    def _repeats(self, candidate: Candidate) -> bool:
        """Whether it comes round about twice or more, and more exactly than actions of these frequencies do by chance."""
        if len(candidate.matches) < LEAST_ROUNDS * len(candidate.cycle):
            return False
        shares = (np.bincount(self.codes) + 1) / (len(self.codes) + LEAST_ALPHABET)
        # The alignment names all actions at one price, and so overrates the matches of a frequent one.
        overrated = naming_cost(len(self.alphabet)) + np.log(shares)
        luck = overrated[self.codes[candidate.matches]].sum() - overrated[_codes(candidate.cycle)].sum()
        return len(self.alphabet) == 1 or bool(candidate.alignment.saving - luck > np.log(len(self.codes)) + 1)

    def _aligned(self, cycle: str, window: slice) -> Candidate:
        cycle = cycle[: (cycle * 2).index(cycle, 1)]  # abab is ab
        alignment = align(self.codes[window], _codes(cycle), len(self.alphabet))
        return Candidate(cycle, alignment._replace(time=alignment.time + window.start))

    def _voted(self, candidate: Candidate) -> str:
        kind, place, time, _ = candidate.alignment
        passes, kept = (
            np.bincount(place[steps], minlength=len(candidate.cycle)) for steps in (kind != INSERTED, kind == MATCHED)
        )
        letters = list(candidate.cycle)
        for j in np.flatnonzero(2 * kept <= passes).tolist():
            steps = np.flatnonzero((place == j) & (kind != INSERTED))
            votes = Counter("" if kind[step] == DROPPED else self.text[time[step]] for step in steps)
            letters[j] = votes.most_common(1)[0][0] if votes else ""
        runs: dict[tuple[int, int], str] = defaultdict(str)
        for number, step in enumerate(np.flatnonzero(kind == INSERTED).tolist()):
            runs[int(place[step]), step - number] += self.text[time[step]]
        for (j, run), count in Counter((j, run) for (j, _), run in runs.items()).items():
            letters[j] += run * int(2 * count >= passes[j])
        return "".join(letters)


def _is_covered(seed: str, stronger: str) -> bool:
    """Much the same as a stronger seed; or as several rounds of it, with no action of its own."""
    rounds = max(1, round(len(seed) / len(stronger))) if set(seed) <= set(stronger) else 1
    return are_near(seed, stronger * rounds, SAME_SEED if rounds == 1 else 2 * SAME_SEED)


def _codes(text: str) -> IntArray:
    return np.fromiter(map(ord, text), np.int32, len(text))


def _rotations(cycle: str) -> Iterator[str]:
    return (cycle[i:] + cycle[:i] for i in range(len(cycle)))
