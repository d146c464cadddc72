import base64
import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from pslpipe import evaluate, plot_tree, validate
from pslpipe_plugins.layout.words import percent
from pslpipe_plugins.report.plots import plot_calibration, plot_decision_curve, plot_roc
from pslpipe_plugins.tree.diagram import diagram
from tables import clinic, fit, risk

MARKUP = '</script><img src=x onerror="document.title=1">$a$ \\'
X, Y = clinic(3000, gaps=0.1)
X = X.rename(columns={"age": MARKUP})
PSL = fit(X, Y, threshold=0.5)
FILL_IN = """<script>
const seen = CASES.map((answers) => {
  form.reset();
  answers.forEach((answer, i) => {
    if (answer === null) return form.elements[`unknown-${i}`].click();
    const field = form.elements[`value-${i}`];
    field.disabled = false;
    field.value = field.options ? [...field.options].find((option) => option.text === answer).value : answer;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  return [Number(risk.dataset.value), interval.textContent, advice.textContent];
});
const label = form.querySelector("label").textContent;
document.body.textContent = JSON.stringify({ seen, label, images: document.images.length });
</script>"""


def run_browser(page, folder, job):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    (folder / "page.html").write_text(page, encoding="utf-8")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        browser,
        *flags.split(),
        *as_root,
        job,
        f"--user-data-dir={folder}/profile",
        (folder / "page.html").as_uri(),
    ]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout


def in_browser(page, folder):
    dom = run_browser(page, folder, "--dump-dom")
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_calculator_gives_pythons_risk(tmp_path):
    assert [rule.column for rule in PSL.rules_[: PSL.best_stage_]] == [MARKUP, "marker", "ward"]
    cut = PSL.rules_[1].condition.cut
    cases = [[60, cut, "north"], [60.01, cut + 0.001, "Süd"], [70, None, "St Ann's"], [None, 3, None], [70], [70, 3]]
    typed = [[70, "0,5"], [70, " 0.5"], [70, "1,500"]]
    found = in_browser(PSL.export("html") + FILL_IN.replace("CASES", json.dumps(typed + cases)), tmp_path)
    assert (found["label"], found["images"]) == (f"1. {MARKUP}", 0)
    comma, point, doubtful = found["seen"][:3]
    assert comma == point
    assert doubtful[2].startswith("Type a plain number")
    for answers, (shown, interval, _) in zip(cases, found["seen"][3:], strict=True):
        case = dict(zip([MARKUP, "marker", "ward"], answers, strict=False))
        assert shown == risk(PSL, case, stage=len(case))[0]
        lower, upper = map(percent, PSL.predict_interval(case, stage=len(case))[0])
        assert interval == f"95% interval {lower} to {upper}"
    assert found["seen"][-2][2] == "Next: marker"
    assert found["seen"][-1][2].startswith("You can stop here: high risk")
    assert found["seen"][-3][2].startswith(
        f"No verdict: the risk could be on either side of 50%, depending on {MARKUP}"
    )


def test_the_calculator_gives_no_verdict_without_a_threshold(tmp_path):
    found = in_browser(fit(X, Y).export("html") + FILL_IN.replace("CASES", '[[70, 3], [70, 3, "north"]]'), tmp_path)
    assert [advice for *_, advice in found["seen"]] == ["Next: ward", "All questions are answered."]


def test_the_calculator_queries_odd_values_and_refuses_ambiguous_ones(tmp_path):
    page = fit(X.assign(marker=1000 * X.marker), Y, threshold=0.5).export("html")
    found = in_browser(page + FILL_IN.replace("CASES", '[[850, 3000], [-85], [70, "1.500"], [70, 3000]]'), tmp_path)
    too_old, negative, ambiguous, usual = (advice for *_, advice in found["seen"])
    assert too_old.endswith("850 is far outside the usual 20 to 89.")
    assert negative.endswith("-85 is far outside the usual 20 to 89.")
    assert ambiguous.startswith("Type a plain number")
    assert "high risk" in usual


def test_a_long_card_prints_on_one_page(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5000, 10))
    psl = fit(values, values.sum(axis=1) / 2 + rng.logistic(size=5000) > 0, threshold=0.3)
    assert sum(len(question.bands) for question in psl.questions_) >= 28
    run_browser(psl.export("html"), tmp_path, f"--print-to-pdf={tmp_path / 'card.pdf'}")
    assert len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "card.pdf").read_bytes())) == 1


def test_the_report_stands_alone_and_holds_no_row():
    table = X.assign(noise=X.noise.mask(X.index == 0, 98765.4321), name=[f"person-{i}" for i in X.index])
    page = validate(fit(table, Y, calibrator="beta"), table, Y, bootstrap=3).report()
    assert page.count('src="data:image/svg+xml') == 5
    assert not re.search(r"https?:|<link|<img src=x|98765|person-", page)
    pictures = [base64.b64decode(encoded).decode() for encoded in re.findall(r"base64,([^\"]+)", page)]
    assert not re.search(r"98765\.4|person-", "".join(pictures))
    assert "calibrator “beta”" in page
    assert "3 bootstrap refits" in page


def test_the_plots_show_the_figures():
    result = evaluate(PSL, X, Y)
    alarms, found = plot_roc(result, Figure().subplots()).lines[0].get_data()
    assert np.trapezoid(found, alarms) == pytest.approx(roc_auc_score(Y, risk(PSL, X)))
    predicted, observed = plot_calibration(result, Figure().subplots()).lines[1].get_data()
    assert np.abs(predicted - observed).max() < 0.06
    thresholds, benefit = plot_decision_curve(result, Figure().subplots()).lines[0].get_data()
    acted = risk(PSL, X) > thresholds[40]
    assert benefit[40] == pytest.approx(np.mean(acted * (Y - (1 - Y) * thresholds[40] / (1 - thresholds[40]))))


def test_a_notebook_shows_the_card():
    assert html.escape(PSL.describe()) in PSL._repr_mimebundle_()["text/html"] == PSL._repr_html_()


def test_following_the_diagram_ends_where_decide_does():
    drawn, complete = diagram(PSL.card_, PSL.best_stage_), X.dropna()[:100]
    assert len({(node.stage, node.total) for node in drawn.nodes}) == len(drawn.nodes)
    for answers, (decision, probability, stage, *_) in zip(
        PSL.card_.answers(complete).T, PSL.decide(complete).to_numpy(), strict=True
    ):
        node = drawn.nodes[0]
        while not node.verdict:
            (node,) = (child for parent, child, met in drawn.edges if parent == node and met == answers[node.stage])
        assert node.share == pytest.approx(np.mean(PSL.total_points(X, node.stage) == node.total))
        assert (node.stage, node.risk, node.verdict) == (stage, probability, "high" if decision else "low")


def test_names_stay_text_in_the_drawings():
    texts = [
        element.text for element in ElementTree.fromstring(PSL.export("svg")).iter() if element.tag.endswith("text")
    ]
    assert MARKUP.replace(" ", "") in "".join(texts).replace(" ", "")
    assert 'onerror=\\"document.title=1\\">$a$ \\\\' in PSL.export("dot")
    ax = plot_tree(PSL, Figure().subplots())
    ax.figure.canvas.draw()
    assert len(ax.lines) == PSL.export("dot").count("->")
