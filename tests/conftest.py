import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from pslpipe.cli.main import pslpipe

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, exits=0, stdin=None):
        result = CliRunner().invoke(pslpipe, [str(a) for a in arguments], input=stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return invoke


@pytest.fixture
def program(tmp_path):
    """Runs the installed program, or Python with `-c`, in a process of its own."""

    def run(*arguments, exits=0, **environment):
        command = sys.executable if arguments[0] == "-c" else Path(sys.executable).with_name("pslpipe")
        env = os.environ | {name: str(value) for name, value in environment.items()}
        done = subprocess.run(
            [command, *map(str, arguments)], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == exits, done.stderr
        return done

    return run
