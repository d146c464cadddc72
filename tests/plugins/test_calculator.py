"""The page in a real browser."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from pslpipe import cascadize, validate
from pslpipe.cli.main import pslpipe
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import percent
from tables import clinic, fit, risk

MARKUP = '</script><img src=x onerror="document.title=1">$a$ \\'
X, Y = clinic(3000, gaps=0.1)
PSL = fit(X, Y, threshold=0.5)
VALUES = np.random.default_rng(0).normal(size=(5000, 10)).round(2)
LONG = fit(VALUES, VALUES.sum(axis=1) / 2 + np.random.default_rng(1).logistic(size=5000) > 0, threshold=0.3)
FOREIGN = {"age": "入院時の年齢" * 8, "marker": "מספר תאי דם לבנים", "ward": "Very_long_name_" * 8}
PHONE, ZOOMED = {"width": 360, "height": 640}, {"width": 640, "height": 360}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def opened(browser):
    def open_page(html, **options):
        for context in browser.contexts:
            context.close()
        page = browser.new_page(**options)
        page.set_content(html)
        return page

    return open_page


def answer(page, field, value):
    if pd.isna(value):
        page.check(f"#unknown-{field}")
    elif page.locator(f"select#value-{field}").count():
        page.select_option(f"#value-{field}", label=value)
    else:
        page.fill(f"#value-{field}", str(value))


def filled(page, *values):
    """The advice, once the first fields hold these values."""
    page.evaluate("form.reset(), update()")
    for field, value in enumerate(values):
        answer(page, field, value)
    return page.text_content("#advice")


def shown_risk(page):
    return float(page.get_attribute("#risk", "data-value"))


def test_it_gives_pythons_risk_and_interval(opened):
    page, cut = opened(PSL.export("html")), PSL.rules_[1].condition.cut
    for values in [[60, cut, "north"], [60.01, cut + 0.001, "Süd"], [70, None, "St Ann's"], [None, 3, None], [70]]:
        filled(page, *values)
        case = dict(zip(["age", "marker", "ward"], values, strict=False))
        assert shown_risk(page) == risk(PSL, case, stage=len(case))[0]
        lower, upper = map(percent, PSL.predict_interval(case, stage=len(case))[0])
        assert page.text_content("#interval") == f"95% interval {lower} to {upper}"
    for typed in ["0,5", " 0.5", "\uff10.\uff15"]:
        filled(page, 70, typed)
        assert shown_risk(page) == risk(PSL, {"age": 70, "marker": 0.5}, stage=2)[0]


def test_each_state_explains_itself(opened):
    page = opened(PSL.export("html"))
    assert filled(page).startswith("Nothing is answered yet")
    assert filled(page, 70) == "Next: marker"
    assert filled(page, 70, 3).startswith("You can stop here: high risk")
    assert filled(page, None, 3, "east") == "No verdict: the risk could be on either side of 50%, depending on age."
    assert filled(page, "7o") == "Check age: Type a plain number, such as 1500 or 1.5."
    assert page.text_content("#risk") == "–"
    assert filled(page, 70, "", "north").startswith("marker was skipped, so later answers do not count yet")
    assert filled(opened(fit(X, Y).export("html")), 70, 3, "north") == "All questions are answered."
    assert filled(opened(PSL.export("html", threshold=0.999))).startswith("Every total is below a risk of 99.9%")
    assert filled(opened(fit(X, Y, max_stages=0).export("html"))).startswith("This card has no questions")
    page = opened(PSL.export("html"), java_script_enabled=False)
    assert "needs JavaScript" in page.inner_text("body")
    assert not page.is_visible("#calculator")


def test_odd_values_are_queried_and_ambiguous_ones_refused(opened):
    page = opened(fit(X.assign(marker=1000 * X.marker), Y, threshold=0.5).export("html"))
    assert filled(page, 70, "1.500") == "Check marker: 1.500 could mean 1500 or 1.5. Type one of those."
    assert filled(page, -85).endswith("-85 is far outside the usual 20 to 89.")
    assert filled(page, 850, 3000).endswith("850 is far outside the usual 20 to 89.")
    page.check("#sure-0")
    assert "high risk" in page.text_content("#advice")
    page.fill("#value-0", "851")
    assert page.text_content("#advice").startswith("Check age")


def test_a_group_is_given_only_as_far_as_the_answers_fix_it(opened):
    psl = fit(X, Y, risk_groups=[0.2, 0.6])
    page = opened(psl.export("html"))
    for values, group in [([30], ""), ([30, 0.5, "east"], "Risk group: low"), ([None, 3, "east"], "medium to high")]:
        filled(page, *values)
        assert page.text_content("#group").endswith(group)
        assert bool(page.text_content("#group")) == bool(group)


@pytest.mark.parametrize("viewport", [PHONE, ZOOMED, {"width": 1280, "height": 720}], ids=["phone", "zoomed", "desk"])
def test_the_keyboard_reaches_each_control_and_nothing_hides_it(opened, viewport):
    page, names = opened(LONG.export("html"), viewport=viewport), []
    for _ in range(2 * LONG.best_stage_):
        page.keyboard.press("Tab")
        name, is_seen = page.evaluate("""() => {
            const control = document.activeElement, { x, y, width, height } = control.getBoundingClientRect();
            const isSeen = document.elementFromPoint(x + width / 2, y + height / 2) === control;
            return [control.ariaLabel ?? control.labels[0].textContent, isSeen];
        }""")
        assert is_seen, name
        names.append(name)
    assert len(set(names)) == len(names)


def test_foreign_and_long_names_fit_a_phone_and_the_diagram_keeps_its_size(opened):
    psl = fit(X, Y, labels=FOREIGN, threshold=0.5)
    page = opened(validate(psl, X, Y, bootstrap=0).report(), viewport=PHONE)
    filled(page, 70, "x")
    page.click("text=decision diagram")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate("const tree = document.querySelector('.tree'); tree.width / tree.naturalWidth") == 1
    assert page.get_attribute("#value-0", "inputmode") == "decimal"
    page = opened(psl.export("svg"))
    right_edges = page.evaluate(
        """[...document.querySelectorAll("text[fill]")].map((t) => t.getBBox().x + t.getBBox().width)"""
    )
    assert max(right_edges) <= page.evaluate(
        "Math.min(...[...document.querySelectorAll('rect[x]')].map((r) => r.x.baseVal.value))"
    )


def test_names_stay_text(opened):
    page = opened(fit(X, Y, labels={"age": MARKUP}).export("html"))
    assert filled(page).endswith(f"Begin with {MARKUP}.")
    assert page.evaluate("document.images.length") == 0


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_long_card_prints_on_one_page(opened, paper):
    assert sum(len(question.bands) for question in LONG.questions_) >= 28
    page = opened(LONG.card_.with_choices(risk_groups=[0.1, 0.5]).export("html"))
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def worked_on_paper(card, stage, case):
    """The stop, total and verdict that a reader finds in the printed table."""
    header, *rows = card_text.question_rows(card, stage)
    firsts, totals = [i for i, row in enumerate(rows) if row[0]], np.zeros(3, int)
    for asked, (first, band) in enumerate(zip(firsts, card.answers(case, stage)[:, 0], strict=True), 1):
        question = card.questions[asked - 1]
        points = [*(int(row[3]) for row in rows[first : first + len(question.bands)]), int(rows[first][4])]
        possible = points if band == question.not_known else [points[band]]
        totals += [points[band], min(possible), max(possible)]
        for limit, way, verdict in re.findall(r"(\d+) or (less|more): (\w+)", rows[first][-1]):
            if totals[2] <= int(limit) if way == "less" else totals[1] >= int(limit):
                return asked, totals[0], verdict
    assert header[-1] == card_text.STOP_HEADING
    return stage, totals[0], None


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(3, 10), st.sampled_from([0.3, 0.45, 0.6]), st.sampled_from([0, 0.2]))
def test_paper_calculator_ask_decide_and_predict_agree(opened, tmp_path_factory, seed, stage, threshold, gaps):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("agreement")
    case = pd.DataFrame(VALUES[rng.integers(0, len(VALUES), 1)]).add_prefix("x").mask(rng.random((1, 10)) < gaps)
    card = LONG.card_.with_threshold(threshold)
    values = [case[question.column].item() for question in card.questions[:stage]]
    asked, total, verdict = worked_on_paper(card, stage, case)
    probability = risk(card, case, stage=asked)[0]
    assert total == card.total_points(case, asked)[0]

    decided = card.decide(case, stage=stage).iloc[0]
    assert (decided.stage, decided.probability, bool(decided.depends_on)) == (asked, probability, verdict is None)
    assert verdict in (None, "high" if decided.decision else "low")

    page = opened(card.export("html", stage))
    for field, value in enumerate(values[:asked]):
        assert not page.get_attribute("#result", "class")
        answer(page, field, value)
    assert (page.get_attribute("#result", "class") or None, shown_risk(page)) == (verdict, probability)
    assert page.text_content("#total") == f"Total {total} after {asked} of {stage} questions"

    card.save(folder / "card.json")
    case.to_csv(folder / "case.csv", index=False)
    typed = "".join(f"{value}\n".replace("nan", "unknown") for value in values)
    said = CliRunner().invoke(pslpipe, ["ask", str(folder / "card.json"), "--stage", str(stage)], input=typed).stdout
    assert re.findall(r"Total (\d+), risk (\S+)", said)[asked - 1 :] == [(str(total), percent(probability))]
    assert (f"{verdict} risk" if verdict else "No verdict") in said

    files = [str(folder / name) for name in ("card.json", "case.csv")]
    options = ["--stage", str(stage), "--threshold", str(threshold), "--out", str(folder / "scored.csv")]
    CliRunner().invoke(pslpipe, ["predict", *files, *options], catch_exceptions=False)
    scored = pd.read_csv(folder / "scored.csv").iloc[0]
    assert (scored.stage, scored.points, scored.probability, scored.prediction) == (
        asked,
        total,
        probability,
        decided.decision,
    )


def test_a_published_score_with_an_item_of_two_columns(opened):
    score = [("age", "<=", 60, 2.5), ("marker", "<", 1, 1, "calm"), ("ward", "=", "east", 1, "calm")]
    card = cascadize(score, X, Y, higher_is_safer=True)
    page = opened(card.export("html"))
    for values in ([30, 0.5, "north"], [70, 2, "east"], [30, None, "north"], [30, 2, "north"]):
        filled(page, *values)
        case = dict(zip(["age", "marker", "ward"], values, strict=True))
        assert shown_risk(page) == risk(card, case)[0]
        assert page.text_content("#total").startswith(f"Total {card.total_points(case)[0]:g} after 2")
