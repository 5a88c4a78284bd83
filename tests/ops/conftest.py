import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tagscout

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "benchmarks"))  # for `drawn`


@pytest.fixture
def photos(tmp_path):
    from drawn import draw

    return draw(tmp_path / "photos", range(24))


@pytest.fixture
def run(prefect_server, photos, tmp_path):
    """`run(*overrides)` takes `photos` through every stage, and returns the Library."""

    def run(*overrides, source=photos, workspace=tmp_path / "workspace", **flags):
        return tagscout.run(source, workspace, overrides=["features=classic", *overrides], **flags)

    return run


@pytest.fixture(scope="session")
def results():
    """`results(library)` is what its users would see, to compare with another's."""

    def results(library):
        example = library.photos()[0]["id"]
        return library.tag_table().to_pylist(), library.search("kind1"), library.find(example).results()

    return results


@pytest.fixture(scope="session")
def until():
    """`until(condition)` waits for it, and returns its value."""

    def until(condition, patience=180):
        deadline = time.monotonic() + patience
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.2)
        return value

    return until


class Shell:
    """Real processes, none of which may reach beyond loopback."""

    def __init__(self, folder):
        self.attempts, self.started, self.folder = folder / "attempts", [], folder
        self.env = os.environ | {"PYTHONPATH": str(Path(__file__).with_name("offline")), "ATTEMPTS": str(self.attempts)}
        self.env = {name: value for name, value in self.env.items() if not name.lower().endswith("_proxy")}

    def start(self, *arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        self.started.append(subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **options))
        return self.started[-1]

    def tagscout(self, *arguments, **options):
        """Its exit code, stdout and stderr."""
        process = self.start("-m", "tagscout", *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        out, err = process.communicate(timeout=300)
        return process.returncode, out, err

    def tried(self):
        return self.attempts.read_text() if self.attempts.exists() else ""


@pytest.fixture(scope="module")
def shell(prefect_server, tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("shell"))
    yield shell
    for process in shell.started:
        process.kill()
        process.wait()
    assert not shell.tried()
