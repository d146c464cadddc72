"""What the commands write is what its name says, loses nothing, and destroys nothing."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pslpipe import load
from tables import clinic, fit, risk

X, Y = clinic(300, gaps=0.1)
IDS = [1234567890123456789, None, 1234567890123456790]


@pytest.fixture(autouse=True)
def files(cli):
    fit(X, Y).save("card.json")
    X.assign(outcome=Y).to_csv("data.csv", index=False)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.parquet", pd.read_parquet),
        ("a.XLSX", lambda name: pd.read_excel(name, engine="openpyxl")),
        ("a.tsv", pd.read_table),
        ("a.csv.gz", pd.read_csv),
    ],
)
def test_a_table_is_written_in_the_format_of_its_name(cli, name, read):
    cli("predict", "card.json", "data.csv", "--keep", "marker", "--out", name)
    assert np.allclose(read(name)[["probability", "marker"]], np.c_[risk(fit(X, Y), X), X.marker], equal_nan=True)


@pytest.mark.parametrize(
    "command", ["predict card.json data.csv --out a.ods", "run data.csv --target outcome --out a.xlsx"]
)
def test_a_format_that_is_not_written_is_refused(cli, command):
    assert "would not be a" in cli(*command.split(), exits=2).stderr


def test_text_stays_text_in_a_workbook(cli):
    X[:3].assign(note=["=1+1", "{=A1}", "http://example.org"], id=pd.array(IDS)).to_parquet("new.parquet")
    cli("predict", "card.json", "new.parquet", "--keep", "note", "--keep", "id", "--out", "a.xlsx")
    notes, ids, *_ = openpyxl.load_workbook("a.xlsx").active.iter_cols(min_row=2)
    assert [(cell.value, cell.data_type) for cell in notes] == [
        ("=1+1", "s"),
        ("{=A1}", "s"),
        ("http://example.org", "s"),
    ]
    assert [cell.value for cell in ids] == [str(IDS[0]), None, str(IDS[2])]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_identifiers_keep_their_digits(cli, suffix):
    ids = pd.array([None, *range(IDS[0], IDS[0] + 299)])
    getattr(X.assign(id=ids, outcome=Y), f"to_{suffix}")(f"new.{suffix}", index=False)
    kept = cli("predict", "card.json", f"new.{suffix}", "--keep", "id").stdout
    assert pd.read_csv(io.StringIO(kept), dtype={"id": "Int64"})["id"].array.equals(ids)
    cli(
        "run",
        f"new.{suffix}",
        "--target",
        "outcome",
        "--pu",
        "spies",
        "--prior",
        0.6,
        "--ranked",
        "r.csv",
        "--folds",
        0,
    )
    assert set(pd.read_csv("r.csv", dtype={"id": "Int64"})["id"].dropna()) == set(ids[(Y == 0).to_numpy()].dropna())


def test_a_kept_column_may_have_the_name_of_a_result(cli):
    X.assign(stage="II").to_csv("new.csv", index=False)
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", "new.csv", "--keep", "stage").stdout))
    assert (set(scored["stage (input)"]), set(scored["stage"])) == ({"II"}, {load("card.json").best_stage_})


@pytest.mark.parametrize("source", ["parts/*.parquet", "parts", "link.parquet"])
def test_no_input_is_overwritten_under_another_name(cli, source):
    Path("parts").mkdir()
    X.to_parquet("parts/0.parquet")
    os.link("parts/0.parquet", "link.parquet")
    assert "would overwrite" in cli("predict", "card.json", source, "--out", "parts/0.parquet", exits=2).stderr


def test_a_terminated_run_leaves_no_copy_of_its_input(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    command = [Path(sys.executable).with_name("pslpipe"), "predict", "card.json", "-", "--out", "a.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while not list(temporary.glob("*/input")):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        process.wait()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["card.json", "data.csv", "temporary"]


def test_a_marker_may_hold_for_one_column_and_never_for_the_outcome(cli):
    X.fillna({"marker": 0}).assign(children=X.index % 3, outcome=Y).to_csv("coded.csv", index=False)
    command = ["run", "coded.csv", "--target", "outcome", "--folds", 0, "--out", "coded.json"]
    cli(*command, "--missing", "marker=0")
    assert load("coded.json").stages == fit(X.assign(children=X.index % 3), Y).card_.stages
    assert f"300 rows, {Y.sum()} events" in cli(*command, "--missing", 0).stdout
    assert "does not apply to 'outcome'" in cli(*command, "--missing", "outcome=0", exits=2).stderr
    assert "Did you mean 'marker'" in cli(*command, "--missing", "markr=0", exits=2).stderr
    markers = ["--missing", "age=<=5", "--missing", "ward=east", "--stage", -1]
    scored = cli("predict", "card.json", "-", *markers, stdin="age,marker,ward,smoker,noise\n<=5,1,east,no,0\n").stdout
    assert scored.endswith('"age; ward"\n')
