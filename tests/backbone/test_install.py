"""Installed from a wheel or a git URL, it runs outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LAYERS = ["flows", "tasks", "library", "plugins", "store", "core", "conf"]


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves nothing in the checkout."""
    for folder in ["tagscout", *LAYERS]:
        shutil.copytree(CHECKOUT / folder, tmp_path / "source" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / file, tmp_path / "source")
    return tmp_path / "source"


def install(requirement, folder):
    """A new environment that borrows this one's dependencies, but not its editable tagscout."""
    venv.create(folder / "env", symlinks=True)
    python = folder / "env" / "bin" / "python"
    (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, requirement, cwd=folder)
    leaks = f"import importlib.util as u; print([name for name in {[*LAYERS, 'tests']} if u.find_spec(name)])"
    assert call(python, "-c", leaks, cwd=folder).strip() == "[]"
    assert str(folder / "env") in call(python, "-c", "import tagscout.tasks as t; print(t.__file__)", cwd=folder)
    return python.with_name("tagscout")


def test_the_wheel_runs_the_demo(source, tmp_path, prefect_server):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    tagscout = install(next(source.glob("dist/*.whl")), tmp_path)
    shown = call(tagscout, "demo", cwd=tmp_path)
    assert "before and after" in shown
    assert shown.count("Is it in") == 10
    assert "img" in call(tagscout, "search", "balloon", "--workspace", "tagscout-demo", cwd=tmp_path)
    packaged = {path.name for path in tmp_path.glob("env/lib/*/site-packages/tagscout/**/*")}
    assert {path.name for folder in ["tagscout", *LAYERS] for path in (source / folder).rglob("*")} <= packaged


def test_a_git_url_installs(source, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        call("git", *command, cwd=source)
    assert "twtv" in call(install(f"git+{source.as_uri()}", tmp_path), "plugins", cwd=tmp_path)
