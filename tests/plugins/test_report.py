import base64
import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from pslpipe import evaluate, plot_tree, validate
from pslpipe_plugins.report.plots import plot_calibration, plot_decision_curve, plot_roc
from pslpipe_plugins.tree.diagram import diagram
from tables import clinic, fit, risk

MARKUP = '</script><img src=x onerror="document.title=1">$a$ \\'
X, Y = clinic(3000, gaps=0.1)
X = X.rename(columns={"age": MARKUP})
PSL = fit(X, Y, threshold=0.5)


def test_the_report_stands_alone_and_holds_no_row():
    table = X.assign(noise=X.noise.mask(X.index == 0, 98765.4321), name=[f"person-{i}" for i in X.index])
    page = validate(fit(table, Y, calibrator="beta"), table, Y, bootstrap=3).report()
    assert page.count('src="data:image/svg+xml') == 6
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
