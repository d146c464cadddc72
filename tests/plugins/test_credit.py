import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from pslpipe import CreditScorecard, DataError, SettingError, edit, evaluate, load, validate
from pslpipe.table.frames import Table
from pslpipe_plugins.validation.dates import dates_in
from tables import SPECIAL, applications, fit, risk

X, Y = applications()
NEW, TRUTH = applications(seed=1)
LABELS = {
    "income": {"reason_code": "R07", "reason": "Income too low"},
    "age": {"reason": "Profile"},
    "home": {"reason": "Profile"},
}
CARD = CreditScorecard(special_values=SPECIAL, labels=LABELS, approval_rate=0.8).fit(X, Y)
QUESTIONS = {question.column: question for question in CARD.questions_}


@pytest.mark.parametrize(("points", "odds", "double_every"), [(600, 50, 20), (200, 1, 50), (0, 19, 7.5)])
def test_a_score_means_exactly_its_odds(points, odds, double_every):
    card = clone(CreditScorecard(points, odds, double_every, special_values=SPECIAL)).fit(X, Y)
    scores, risks = card.total_points(NEW), risk(card, NEW)
    assert (1 - risks) / risks == pytest.approx(odds * 2 ** ((scores - points) / double_every))
    assert risk(card, X).mean() == pytest.approx(Y.mean(), rel=0.05)
    by_hand = [[*(band.points for band in q.bands), q.missing_points] for q in card.questions_]
    assert (
        scores.tolist()
        == np.sum([np.take(*pair) for pair in zip(by_hand, card.card_.answers(NEW), strict=True)], axis=0).tolist()
    )


def test_bands_are_monotone_unless_the_data_say_otherwise_and_hold_enough_rows():
    def rises(column):
        return np.diff([band.points for band in QUESTIONS[column].bands[: QUESTIONS[column].n_ordinary]])

    assert (rises("bureau") > 0).all()
    assert (rises("income") > 0).all()
    assert rises("age")[0] > 0 > rises("age")[-1]
    card = CreditScorecard(special_values=SPECIAL, least_share=0.15, directions={"age": "up"}).fit(X, Y).card_
    for question, counts in zip(card.questions, card.answer_counts, strict=True):
        assert min(counts[: question.n_ordinary]) >= 0.15 * len(X)
        assert question.column != "age" or (np.diff([band.points for band in question.bands]) < 0).all()


def test_a_column_whose_points_would_go_against_its_bad_rates_is_left_off():
    rng = np.random.default_rng(0)
    recent = rng.normal(size=8000)
    table = pd.DataFrame({"recent": recent, "all": recent + rng.normal(size=8000) / 2})
    y = rng.logistic(size=8000) < 2 * table["recent"] - 0.7 * table["all"] - 1
    assert [question.column for question in CreditScorecard().fit(table, y).questions_] == ["recent"]
    assert len(CreditScorecard(directions={"all": "down"}).fit(table, y).questions_) == 2


def test_noise_gets_a_score_that_means_the_base_rate():
    card = CreditScorecard().fit(X[["noise"]], Y)
    assert risk(card, NEW) == pytest.approx(np.full(len(NEW), Y.mean()), rel=0.03)


@pytest.mark.parametrize("make", [CreditScorecard, lambda **settings: fit(X[:200], Y[:200]).set_params(**settings)])
def test_an_event_rate_undoes_down_sampling(make):
    kept = (Y == 1) | (X.index % 8 == 0)
    model = make(event_rate=Y.mean(), special_values=SPECIAL).fit(X[kept], Y[kept])
    assert risk(model, X).mean() == pytest.approx(Y.mean(), rel=0.05)
    found = validate(model, X[kept], Y[kept], bootstrap=0, folds=2)["performance"].iloc[0]
    assert found["O/E"] == pytest.approx(1, abs=0.08)


def test_settings_of_a_search_are_refused():
    with pytest.raises(SettingError, match="takes no calibrator"):
        CreditScorecard(calibrator="beta").fit(X, Y)


def test_the_cut_off_approves_as_many_as_it_may():
    scores, is_approved = CARD.total_points(X), risk(CARD, X) <= CARD.card_.threshold
    assert f"{scores[is_approved].min()} or more: approve" in " ".join(CARD.describe().split())
    assert is_approved.mean() <= 0.8 < np.mean(scores >= scores[~is_approved].max())


def test_reasons_are_adverse_distinct_and_in_the_users_words():
    lost = pd.DataFrame(
        -np.diff([CARD.total_points(X, stage) for stage in range(CARD.best_stage_ + 1)], axis=0).T,
        columns=list(QUESTIONS),
    )
    words = np.transpose(
        [np.take(q.reasons, given) for q, given in zip(CARD.questions_, CARD.card_.answers(X), strict=True)]
    )
    assert {"R07: Income too low", "Profile"} < set(words.ravel())
    for place, given in enumerate(CARD.reasons(X[:200]).to_numpy().tolist()):
        row = (lost.iloc[place] - lost.mean()).groupby(words[place]).sum()
        assert given == [*row[row > 0].sort_values(ascending=False).index, "", "", ""][:3]


def test_a_gap_or_a_special_value_is_not_given_the_columns_reason():
    labels = {"income": LABELS["income"], "bureau": {"label": "Bureau score", "reason": "Late payments"}}
    card = CreditScorecard(special_values=SPECIAL, labels=labels, missing_points="worst").fit(X, Y)
    given = set(card.reasons(X[:1].assign(income=np.nan, bureau=-9999), top=2).iloc[0])
    assert given == {"R07: income (not known)", f"Bureau score ({SPECIAL['bureau'][-9999]})"}


def test_the_model_files_tables_match_a_hand_calculation():
    result, risks, scores = evaluate(CARD, NEW, TRUTH, by="home"), risk(CARD, NEW), CARD.total_points(NEW)
    assert result.headline.startswith("Gini")
    assert result["performance"]["gini"].item() == pytest.approx(2 * roc_auc_score(TRUTH, risks) - 1)
    assert result["performance"]["ks"].item() == pytest.approx(ks_2samp(risks[TRUTH == 1], risks[TRUTH == 0]).statistic)
    shares = pd.crosstab(NEW.phone, TRUTH, normalize="columns")
    evidence, phone = np.log(shares[0] / shares[1]), result["bands"].loc["phone"].set_index("band")
    assert phone.loc[["no", "yes"], "WoE"].tolist() == pytest.approx(evidence.tolist())
    assert phone.loc["all", "IV"] == pytest.approx(((shares[0] - shares[1]) * evidence).sum())
    for cut_off, row in result["gains"].iterrows():
        assert row[["approved", "their bad rate"]].tolist() == pytest.approx(
            [np.mean(scores >= cut_off), TRUTH[scores >= cut_off].mean()]
        )
    approved = pd.Series(risks <= CARD.card_.threshold)
    rates, misses = approved.groupby(NEW.home).mean(), approved[TRUTH == 1].groupby(NEW.home).mean()
    assert result["parity"]["approved ratio"].to_dict() == pytest.approx((rates / rates.max()).to_dict())
    assert result["parity"]["misses"].to_dict() == pytest.approx(misses.to_dict())
    assert result.report().count("data:image/svg+xml") >= 5 + len(QUESTIONS)


def test_an_edited_scorecard_keeps_its_points_and_no_longer_claims_the_scale():
    card = edit(CARD, X, Y, cuts={"income": [20, 40]})
    assert card.questions[0] == CARD.questions_[0]
    assert abs(card.total_points(X).mean() - CARD.total_points(X).mean()) < 20
    assert "means odds" in CARD.describe()
    assert "means odds" not in card.describe()


DAYS = pd.Series(pd.date_range("2023-01-01", "2023-12-31", periods=len(X)).normalize())


def test_out_of_time_and_monitoring_from_the_command_line(cli):
    table = X.assign(opened=DAYS.dt.strftime("%d/%m/%Y"), bad=Y)
    table.assign(income=table.income.mask(DAYS.dt.month == 12, table.income * 2)).to_csv("t.csv", index=False)
    Path("labels.csv").write_text("column,Reason code,reason\nincome,R07,Income too low\n")
    options = [
        "--scale",
        "600:50:20",
        "--special",
        "bureau=-9999",
        "--special",
        "bureau=-9998",
        "--labels",
        "labels.csv",
    ]
    found = json.loads(
        cli("run", "t.csv", "--target", "bad", *options, "--test-after", "2023-09", "--out", "c.json", "--json").stdout
    )
    assert found["out_of_time"]["cohort"]["rows"] == (DAYS.dt.month > 9).sum()
    assert sum(load("c.json").answer_counts[0]) == (DAYS.dt.month <= 9).sum()
    drift = json.loads(cli("evaluate", "c.json", "t.csv", "--by", "opened", "--no-outcome", "--json").stdout)["drift"]
    assert {row["opened"]: row["shifted"] for row in drift if row["shifted"] != "nothing"} == {
        "2023-12": "total; income"
    }
    table.assign(month=DAYS.dt.month).to_csv("t.csv", index=False)
    by_month = json.loads(cli("evaluate", "c.json", "t.csv", "--by", "month", "--json").stdout)["subgroups"]
    assert [row["month"] for row in by_month] == list(map(str, range(1, 13)))
    assert min(row["gini"] for row in by_month) > 0.4
    assert "R07: Income too low" in set(
        pd.read_csv(io.StringIO(cli("predict", "c.json", "t.csv", "--reasons", 2).stdout)).reason_1
    )


def test_a_test_out_of_time_keeps_each_periods_own_rate_under_down_sampling(cli):
    is_later, rng = DAYS.dt.month > 6, np.random.default_rng(0)
    bad = Y | (is_later & (rng.random(len(X)) < Y.mean()))
    X.assign(opened=DAYS, bad=bad)[(bad == 1) | (rng.random(len(X)) < 0.25)].to_csv("t.csv", index=False)
    options = ["--scale", "600:50:20", "--event-rate", bad.mean(), "--test-after", "2023-06", "--bootstrap", 0]
    found = json.loads(cli("run", "t.csv", "--target", "bad", *options, "--report", "r.html", "--json").stdout)
    assert found["validation"]["cohort"]["event_rate"] == pytest.approx(bad[~is_later].mean(), rel=0.08)
    assert found["out_of_time"]["cohort"]["event_rate"] == pytest.approx(bad[is_later].mean(), rel=0.08)
    assert found["out_of_time"]["performance"][0]["O/E lower"] > 1.5
    page = Path("r.html").read_text(encoding="utf-8")
    assert "on the rows with opened after 2023-06" in page
    assert "The earlier rows. The characteristics" in page


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"],
)
def test_dates_in_any_spelling(spelling):
    assert dates_in(Table(DAYS[::90].dt.strftime(spelling).to_frame("day")), "day").tolist() == DAYS[::90].tolist()


def test_dates_that_can_be_read_two_ways_are_refused():
    with pytest.raises(DataError, match="day or its month first"):
        dates_in(Table(pd.DataFrame({"day": ["01/02/2023", "01/03/2023"]})), "day")
    assert dates_in(Table(X), "home") is dates_in(Table(X), "bureau") is None


def test_months_in_short_spellings():
    months = pd.Series(pd.to_datetime(["2023-01-01", "2024-01-01", "2024-11-01"]))
    for cells in (months.dt.strftime("%b-%y"), months.dt.strftime("%Y%m").astype(int), months.dt.strftime("%B %Y")):
        assert dates_in(Table(cells.to_frame("month")), "month").tolist() == months.tolist()


def test_bad_is_the_event_whatever_the_alphabet_says():
    assert CreditScorecard().fit(X, Y.map({0: "good", 1: "bad"})).card_.outcome.event == "bad"
    with pytest.raises(SettingError, match="Which label"):
        CreditScorecard().fit(X, Y.map({0: "paid", 1: "late"}))


def test_intervals_on_a_long_scale_are_narrow_and_hold_the_rate_of_new_rows():
    new, y = applications(200_000, seed=2)
    lower, upper = CARD.predict_interval(new).T
    by_score = (
        pd.DataFrame({"lower": lower, "rate": y, "upper": upper}).groupby(CARD.total_points(new) // 10).mean()[3:-3]
    )
    assert by_score.eval("lower <= rate <= upper").mean() > 0.9
    assert np.median(lower / upper) > 1 / 3


def test_down_sampling_does_not_pass_for_a_shift():
    kept, later = (Y == 1) | (X.index % 10 == 0), (TRUTH == 1) | (NEW.index % 10 == 0)
    card = CreditScorecard(event_rate=Y.mean(), special_values=SPECIAL).fit(X[kept], Y[kept])
    index = evaluate(card, NEW[later], TRUTH[later], event_rate=Y.mean())["psi"]
    assert (index["psi"] < index["by chance"]).all()


def test_predict_names_a_code_that_training_never_saw(cli):
    CARD.save("c.json")
    X.to_csv("t.csv", index=False)
    assert "far outside" not in cli("predict", "c.json", "t.csv").stderr
    X.assign(bureau=X.bureau.mask(X.index.isin([3, 9]), -9997)).to_csv("t.csv", index=False)
    said = cli("predict", "c.json", "t.csv").stderr
    assert "'bureau' lies far outside" in said
    assert "in 2 row(s), first '-9997' in row 5" in said


def test_a_table_that_is_sampled_otherwise_than_assumed_is_asked_about():
    kept, busier = (Y == 1) | (X.index % 10 == 0), (TRUTH == 1) | (NEW.index % 3 > 0)
    card = CreditScorecard(event_rate=Y.mean(), special_values=SPECIAL).fit(X[kept], Y[kept])
    with pytest.raises(SettingError, match="Give its true rate with --event-rate"):
        evaluate(card, X[kept], Y[kept])
    assert evaluate(card, NEW, TRUTH)["performance"]["O/E"].item() == pytest.approx(1, abs=0.1)
    assert risk(edit(card, X[kept], Y[kept], drop="age"), X).mean() == pytest.approx(Y.mean(), rel=0.06)
    new, y = NEW[busier], TRUTH[busier]
    with pytest.raises(SettingError, match="Give its true rate with --event-rate"):
        edit(card, new, y, drop="age")
    assert risk(edit(card, new, y, drop="age", event_rate=y.mean()), new).mean() == pytest.approx(y.mean(), rel=0.02)
