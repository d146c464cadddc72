"""Every Python and shell example in the docs runs, in the order of its page."""

import re
import runpy
import shlex
import textwrap
from pathlib import Path

import pytest

from pslpipe import registry

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```(python|sh|toml|csv)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return [(language, textwrap.dedent(code)) for _, language, code in BLOCK.findall(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize(
    "page",
    [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks(page)],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run(page, cli):
    runpy.run_path(ROOT / "examples/patients.py")
    names, table = {"__name__": "example"}, None
    for language, code in [blocks(ROOT / "docs/tutorial.md")[0], *blocks(page)]:
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "csv":  # it is the file that the next command names
            table = code
        else:
            for line in code.splitlines():
                for name in re.findall(r"[\w-]+\.csv", line) if table else ():
                    if not Path(name).exists():
                        Path(name).write_text(table)
                table = None
                cli(*shlex.split(line)[1:])


def test_the_tutorial_shows_what_is_printed(cli):
    runpy.run_path(ROOT / "examples/patients.py")
    shown = re.search(r"```text\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert cli("run", "patients.csv", "--target", "outcome", "--max-stages", 4, "--threshold", 0.5).stdout.startswith(
        shown
    )


@pytest.mark.parametrize(("script", "printed"), [("positive_unlabelled.py", "most suspect"), ("digits.py", "accuracy")])
def test_the_example_scripts_run(script, printed, program):
    assert (
        printed
        in program("-c", f"import runpy; runpy.run_path({str(ROOT / 'examples' / script)!r})", MPLBACKEND="agg").stdout
    )


def test_every_hook_is_documented_and_every_link_leads_somewhere():
    guide = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    assert [name for name in registry().families if f"`pslpipe_{name}`" not in guide] == []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == []
