"""What plugins build on: the public faces, kinds of outcome, guides and the search policy."""

import importlib
import re
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import pslpipe
from pslpipe import SearchPolicy, SettingError, SoftLabels, number_option
from pslpipe.pipeline.outcomes import Target
from pslpipe.table.outcome import read_outcome
from tables import PAPER, clinic, fit, printed, risk, true_risk

X, Y = clinic(2000)
FACES = ["binning", "card", "cli", "counts", "pipeline", "plugin", "search", "table", "testing"]


@pytest.mark.parametrize("module", ["pslpipe", *(f"pslpipe.{face}" for face in FACES)])
def test_every_public_name_exists_and_is_documented(module):
    page = (Path(__file__).parents[2] / "docs/reference/names.md").read_text(encoding="utf-8")
    documented, face = set(re.findall(r"`(\w+)`", page)), importlib.import_module(module)
    offered = dir(face) if face is pslpipe else face.__all__
    names = [name for name in offered if not isinstance(getattr(face, name), type(pslpipe))]
    assert [name for name in names if name not in documented] == []
    assert 0 < len(names) < 65


@attrs.frozen
class Votes:
    """Each row's outcome is the share of three raters who saw the event."""

    def read(self, y, positive):
        return read_outcome(y.mean(axis=1) > 0.5)

    def target(self, cohort, rows, settings):
        share = cohort.y.mean(axis=1).to_numpy()
        return Target(SoftLabels(np.column_stack([1 - share, share])))


def test_a_plugin_can_supply_a_kind_of_outcome():
    votes = pd.DataFrame(np.random.default_rng(0).random((len(X), 3)) < true_risk(X)[:, None])
    psl = fit(X, votes, outcome=Votes())
    assert np.abs(risk(psl, X) - true_risk(X)).mean() < 0.04
    assert sum(psl.card_.stages[1][0].events) == (votes.sum(axis=1) > 1).sum()


def test_the_search_follows_a_guide_and_the_counts_stay_the_real_ones():
    def by_noise(rows, required):
        share = np.where(X.noise > 0, 0.8, 0.1)
        return SoftLabels(np.column_stack([1 - share, share]))

    psl = fit(X, Y, guide=by_noise, max_stages=1)
    (table,), totals = psl.card_.stages[1], psl.total_points(X, 1)
    assert psl.rules_[0].column == "noise"
    assert list(table.events) == [Y[totals == total].sum() for total in table.totals]


def test_the_policy_and_not_the_loss_decides_the_penalties():
    paper = printed(fit(X[:200], Y[:200], **PAPER))
    assert printed(fit(X[:200], Y[:200], **PAPER, search_policy=SearchPolicy(paper=True))) == paper
    assert printed(fit(X[:200], Y[:200], **PAPER, search_policy=SearchPolicy(paper=False))) != paper
    strict = pslpipe.ProbabilisticScoringList(guide=None).set_params(search_policy__signal_margin=1000)
    assert strict.fit(X, Y).best_stage_ == 0


def test_a_loss_is_told_by_its_contract_and_not_by_its_names():
    def on_tables(y_counts, y_risk):
        return y_counts.nats(y_risk) / y_counts.weight

    def on_rows(tables, risk, weights):
        return np.average(-np.log(np.where(tables, risk, 1 - risk)), weights=weights)

    by_tables, by_rows = (fit(X, Y, stage_loss=loss, max_stages=2) for loss in (on_tables, on_rows))
    assert by_tables.stage_losses_ == pytest.approx(by_rows.stage_losses_)


def test_an_option_is_whole_only_if_it_says_so():
    options = attrs.make_class("Options", {"rate": number_option(1, 0), "depth": number_option(1.0, 0.0, whole=True)})
    assert options(rate=0.5, depth=2).rate == 0.5
    with pytest.raises(SettingError, match="whole"):
        options(depth=2.5)
