"""What all commands share: their help, and how they print."""

import re

import pytest
import typer

from tagscout.cli import app


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_help_shows_no_python(cli, command):
    code, out, _ = cli(command, "--help")
    assert code == 0
    assert "--workspace DIR" in out
    assert not re.search(r"[{}]|\[\[|<\w|x>=|: \(", out)
