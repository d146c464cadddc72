"""The errors that users can act on. The command line prints them as one message and exits 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class PslpipeError(ValueError):
    """Base of every error that names a cause the user can remove."""


class DataError(PslpipeError):
    """A table, outcome or weight cannot be used as it is."""


class SettingError(PslpipeError):
    """A parameter, option or component name is wrong, or does not fit the data."""


class CardError(PslpipeError):
    """A saved card is damaged or too new, or a card cannot do what was asked of it."""


class PluginError(PslpipeError):
    """A plugin is broken, unavailable or breaks its contract."""


class PslpipeWarning(UserWarning):
    """A fit went through, with something that the user should know of."""


def listed(items: Iterable[object], most: int = 30) -> str:
    """Join items for a message, and cut a long list short."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def no_such(what: str, name: object, valid: Iterable[object]) -> str:
    """The message for a name that does not exist: the nearest valid one, then all of them."""
    names = [str(item) for item in valid]
    hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(str(name), names, n=1))
    return f"There is no {what} {name!r}.{hint} Valid: {listed(names) or 'none'}."
