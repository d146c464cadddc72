"""The record on a card of how it was made."""

import functools
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe.card.card import Card
from pslpipe.card.data import CardData
from pslpipe.pipeline.settings import FAMILIES, Settings
from pslpipe.plugin.options import name_of, options_of, with_options
from pslpipe.plugin.registry import registry
from pslpipe.search.prefix import Required
from pslpipe.table.columns import Special

# The first changes no result, and the card holds the others in full.
UNRECORDED = ("n_jobs", "labels", "risk_groups")


def record_of(settings: Settings, guided: bool) -> dict[str, Any]:
    """The settings and versions behind a card, as plain JSON."""
    record = {name: _plain(value) for name, value in options_of(settings).items() if name not in UNRECORDED}
    owners = ["pslpipe", "numpy", "numba", "scikit-learn"]
    for parameter in FAMILIES:
        if (choice := getattr(settings, parameter)) is not None:
            component = settings.component(parameter)
            name, owner = registry().origin(component if parameter == "guide" else choice)
            record[parameter] = {"name": name, **_plain(options_of(component))}
            owners += [owner] if owner else []
    record |= {"score_set": sorted(settings.scores), "max_rules": settings.most_rules} | (
        {} if guided else {"guide": None}
    )
    return {"settings": record, "versions": {owner: _version(owner) for owner in owners}}


_version = functools.cache(version)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, Mapping | pd.Series):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, Required | Special):
        return _plain(options_of(value))
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range | np.ndarray) else name_of(value)


def recorded(card: CardData, parameter: str) -> Any:
    """The component that made a card, with its options. None if there was none, or it is not a registered one."""
    options = dict(card.pipeline.get("settings", {}).get(parameter) or {})
    name, family = options.pop("name", None), registry().family(str(FAMILIES[parameter]))
    if name not in family.names():
        return None
    component = family.create(name)
    # A classifier is recorded only by its name.
    return with_options(
        component, {key: options[key] for key in options_of(component).keys() & options.keys() - {"estimator"}}
    )


def with_weights_noted(card: Card, sample_weight: Any) -> Card:
    """The card with a record of its weights (their name, or True), so that an edit asks for them again."""
    if sample_weight is None:
        return card
    name = getattr(sample_weight, "name", None)
    return attrs.evolve(card, pipeline=card.pipeline | {"weights": name if isinstance(name, str) else True})
