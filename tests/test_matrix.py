"""Every combination of the installed components must learn three planted rules, whose classes overlap.

PSLPIPE_MATRIX holds the name of a tox environment. Where that names components, as `py314-lookahead-beta` does, all
combinations with those run; `matrix` runs the whole product; anything else runs a subset that covers every pair.
"""

import itertools
import os

import pytest

from pslpipe import registry
from pslpipe.testing import check_component, checked_families
from pslpipe_plugins.checks.examples import check_learns, planted_table

FAMILIES = {
    "binarizer": "binarizers",
    "calibrator": "calibrators",
    "stage_loss": "losses",
    "search": "searches",
    "guide": "guides",
    "pu": "pu_samplers",
}
NAMES = {parameter: registry().family(family).usable() for parameter, family in FAMILIES.items()}
NAMES["guide"].insert(0, None)
NAMES["pu"].insert(0, None)


def covering_pairs(product):
    pairs = {combination: set(itertools.combinations(enumerate(combination), 2)) for combination in product}
    uncovered, chosen = set().union(*pairs.values()), []
    while uncovered:
        chosen.append(max(product, key=lambda combination: len(pairs[combination] & uncovered)))
        uncovered -= pairs[chosen[-1]]
    return chosen


def combinations(environment):
    named = [
        [name for name in names if f"-{name or 'no-' + parameter}-" in f"-{environment}-"]
        for parameter, names in NAMES.items()
    ]
    if any(named) and not named[-1]:
        named[-1] = [None]  # fully labelled, unless a sampler is named
    product = list(itertools.product(*(chosen or names for chosen, names in zip(named, NAMES.values(), strict=True))))
    return product if any(named) or "matrix" in environment else covering_pairs(product)


@pytest.mark.parametrize(
    "names", combinations(os.environ.get("PSLPIPE_MATRIX", "")), ids=lambda names: "-".join(map(str, names))
)
def test_combination_learns_the_planted_rules(names):
    settings = dict(zip(FAMILIES, names, strict=True))
    check_learns(**settings | ({"labelled_share": 0.7, "prior": planted_table()[1].mean()} if settings["pu"] else {}))


@pytest.mark.parametrize(
    ("family", "name"),
    [
        (family, name)
        for family in checked_families()
        if family not in ("readers", "backends")
        for name in registry().family(family).usable()
        if name != "gdfs"  # it is slow, and has an environment of its own
    ],
)
def test_contract(family, name):
    """Readers and backends need data of their own kind, and are checked beside `pslpipe.testing`."""
    check_component(family, name)


def test_factors_select_combinations():
    assert {(names[1], names[3]) for names in combinations("py314-global-ordering-beta")} == {
        ("beta", "global-ordering")
    }
    assert {names[4] for names in combinations("py314-no-guide")} == {None}
