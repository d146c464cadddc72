"""Items that give points for a range, as in "91 to 100"."""

import re
from collections.abc import Sequence
from decimal import Decimal

from pslpipe import DataError
from pslpipe.table import as_text
from pslpipe_plugins.cascadize.items import Item

NUMBER = r"[-−]?\d*[.,]?\d+"
RANGE = re.compile(rf"({NUMBER})\s*(?:to|and|[-–|;])\s*({NUMBER})")


def without_ranges(items: Sequence[Item]) -> list[Item]:
    """One column's items, with each range as a step up and a step down.

    A published score writes its bands for rounded values: 91 to 100, and then 101 to 110. A range reaches on to its
    neighbour if only the last digit parts them, so that 100.5 does not fall between the two and get no points.
    """
    ranges = {item: _ends(item) for item in items if item.operator == "between"}
    lowest = [ends[0] for ends in ranges.values()] + _cuts(items, ">=")
    found = [item for item in items if item.operator != "between"]
    for item, (low, high) in ranges.items():
        start = next(((">", end) for end in _cuts(items, "<=") if _are_neighbours(end, low)), (">=", low))
        stop = next(((">=", end) for end in lowest if _are_neighbours(high, end)), (">", high))
        found.append(item._replace(operator=start[0], value=float(start[1])))
        found.append(item._replace(operator=stop[0], value=float(stop[1]), points=-item.points))
    return found


def _ends(item: Item) -> tuple[Decimal, Decimal]:
    text = " to ".join(map(str, item.value)) if isinstance(item.value, tuple) else as_text(item.value)
    if (written := RANGE.fullmatch(text)) and _decimal(written[1]) <= _decimal(written[2]):
        return _decimal(written[1]), _decimal(written[2])
    raise DataError(f"In {item.row} of the score, between takes a low and a high number, as in '91 to 100'.")


def _cuts(items: Sequence[Item], operator: str) -> list[Decimal]:
    texts = [as_text(item.value) for item in items if item.operator == operator]
    return [_decimal(text) for text in texts if re.fullmatch(NUMBER, text)]


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", ".").replace("−", "-"))


def _are_neighbours(lower: Decimal, upper: Decimal) -> bool:
    last_digit = min(int(lower.as_tuple().exponent), int(upper.as_tuple().exponent))
    return upper - lower == Decimal(1).scaleb(last_digit)
