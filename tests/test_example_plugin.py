"""The tutorial's package, built and installed for real."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tables import clinic


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    target, source = tmp_path_factory.mktemp("site"), Path(__file__).parents[1] / "examples" / "acme_plugin"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-build-isolation",
            "--no-index",
            "-q",
            "--target",
            target,
            source,
        ],
        check=True,
    )
    return target


def test_its_components_run_from_the_command_line(program, site, tmp_path):
    X, y = clinic()
    X.assign(outcome=y).to_csv(tmp_path / "data.csv", index=False)
    assert "[acme-plugin:acme]" in program("plugins", PYTHONPATH=site).stdout
    options = (
        "--stage-loss spherical --calibrator linear --set calibrator.margin=0.2 --max-stages 3 --json --out card.json"
    )
    card = json.loads(program("run", "data.csv", "--target", "outcome", *options.split(), PYTHONPATH=site).stdout)[
        "card"
    ]
    assert card["questions"][0]["rules"][0]["condition"]["cut"] == 60
    assert min(card["stages"][3][0]["risks"]) == 0.2
    assert card["stage_losses"][3] < card["stage_losses"][0] < 0
    assert card["pipeline"]["settings"]["calibrator"] == {"name": "linear", "margin": 0.2}
    assert card["pipeline"]["versions"]["acme-plugin"] == "1.0"
    assert len(program("predict", "card.json", "data.csv").stdout.splitlines()) == len(y) + 1


def test_its_components_keep_their_contracts_and_join_the_matrix(program, site):
    script = (
        "from pslpipe.testing import check_component as check; check('scorers', 'spherical'); check('calibrators', 'linear');"
        f"import runpy; print(runpy.run_path({str(Path(__file__).with_name('test_matrix.py'))!r})['combinations'](''))"
    )
    assert "'linear'" in program("-c", script, PYTHONPATH=site).stdout
