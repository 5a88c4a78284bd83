"""Fixtures that every area shares."""

import csv
import os

import numpy as np
import pytest

import tagscout
import tagscout.flows


@pytest.fixture(scope="session")
def prefect_server():
    """One Prefect server for all tests, and for the commands that they start. Name a running one to save its start."""
    from prefect.settings import PREFECT_API_URL, temporary_settings
    from prefect.testing.utilities import prefect_test_harness

    url = os.environ.get("TAGSCOUT_TEST_API_URL")
    with (
        temporary_settings({PREFECT_API_URL: url}) if url else prefect_test_harness(server_startup_timeout=120),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PREFECT_API_URL", PREFECT_API_URL.value())
        yield


@pytest.fixture(scope="session")
def build(prefect_server):
    """`build(folder, rows, vectors, overrides)` writes a table of photos, runs it, and returns the Library."""

    def build(folder, rows, vectors=None, overrides=()):
        with (folder / "photos.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)
        if vectors is not None:
            np.save(folder / "vectors.npy", vectors)
            vectors = folder / "vectors.npy"
        return tagscout.run(folder / "photos.csv", folder / "workspace", vectors, list(overrides))

    return build


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("search", "dog", ...)` runs a command in this process, and returns its exit code, stdout and stderr."""
    from tagscout.cli import main

    def cli(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["tagscout", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return cli
