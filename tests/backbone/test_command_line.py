"""What all commands share: their help, and how they print."""

import csv
import io
import json
import re

import pyarrow as pa
import pytest
import typer

from tagscout.cli import app
from tagscout.cli.common import Format, show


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


@pytest.mark.parametrize("given", [list, pa.Table.from_pylist])
def test_rows_and_tables_print_alike(capsys, monkeypatch, given):
    def printed(form):
        show(given(rows), form, ["id", "tags", "score", "absent"])
        return capsys.readouterr().out

    monkeypatch.setattr("tagscout.plugins.exporter.lines.BATCH", 2)
    rows = [
        {"id": "=1", "tags": ["a", "b"], "score": -0.25, "absent": None},
        {"id": "日本", "tags": [], "score": 2 / 3, "absent": None},
        {"id": 'a"\n\x1b', "tags": ["c"], "score": None, "absent": None},
    ]
    assert json.loads(printed(Format.json)) == rows
    assert list(csv.reader(io.StringIO(printed(Format.csv)))) == [
        ["id", "tags", "score", "absent"],
        ["'=1", "a;b", "-0.25", ""],
        ["日本", "", str(2 / 3), ""],
        ['a"\n\x1b', "c", "", ""],
    ]
    assert printed(Format.table).splitlines() == [
        "id    tags  score",
        "=1    a;b   -0.250",
        "日本        0.667",
        'a" ?  c',
    ]


def test_what_is_no_number_is_null_in_json(capsys):
    show([{"mean": float("nan")}], Format.json)
    assert capsys.readouterr().out == '[{"mean": null}]\n'
