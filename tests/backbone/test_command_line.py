"""What all commands share: their help, and how they print."""

import io
import json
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


def test_data_is_utf8_in_any_locale(build, cli, tmp_path, monkeypatch):
    library = build(tmp_path, [{"id": "Köln", "tags": "日本"}])
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True))
        cli("tags", "--format", "json", "--workspace", library.store.root)
    [row] = json.loads(stdout.buffer.getvalue())
    assert (row["id"], row["tag"]) == ("Köln", "日本")


def test_version(cli):
    code, out, _ = cli("--version")
    assert code == 0
    assert re.match(r"tagscout \d+\.\d+", out)


def test_a_csv_of_no_hunts_has_its_header(build, cli, tmp_path):
    workspace = build(tmp_path, [{"id": "a"}]).store.root
    assert cli("hunts", "--format", "csv", "--workspace", workspace)[1].startswith("name,status,")
