"""Risk groups: named ranges of the risk."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import SettingError
from pslpipe.plugin.options import require_number

USUAL_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("low", "medium", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}


@attrs.frozen
class RiskGroups:
    """Group `names[i]` holds the risks up to and including `limits[i]`, and the last group all above."""

    limits: tuple[float, ...]
    names: tuple[str, ...]

    def __attrs_post_init__(self) -> None:
        if not self.limits or not all(lower < higher for lower, higher in pairwise([0, *self.limits, 1])):
            raise SettingError("The limits of risk groups must rise from above 0 to below 1, as in 0.05,0.2.")
        if not len(set(self.names)) == len(self.names) == len(self.limits) + 1:
            raise SettingError("Each risk group needs a name of its own, and all but the last an upper limit.")

    def positions(self, risk: FloatArray | Iterable[float]) -> IntArray:
        """Each risk's group, as its position in `names`."""
        return np.searchsorted(self.limits, np.asarray(risk))

    def names_of(self, risk: FloatArray | Iterable[float]) -> np.ndarray[Any, Any]:
        return np.array(self.names, dtype=object).take(self.positions(risk))


def as_risk_groups(setting: Any) -> RiskGroups | None:
    """Risk groups from their limits, or from a mapping of each name to its upper limit, of which the last is 1."""
    if setting is None or isinstance(setting, RiskGroups):
        return setting
    names = None
    if isinstance(setting, Mapping):
        names, (*setting, last) = tuple(map(str, setting)), setting.values() or [None]
        if last != 1:
            raise SettingError(f"The last risk group must reach up to 1, not to {last!r}.")
    limits = list(setting) if isinstance(setting, Iterable) and not isinstance(setting, str) else [setting]
    for limit in limits:
        require_number("Each limit of the risk groups", limit, 0.0, 1.0)
    numbered = tuple(str(number) for number in range(1, len(limits) + 2))
    return RiskGroups(tuple(map(float, limits)), names or USUAL_NAMES.get(len(limits) + 1, numbered))
