"""The examples, and plugins that misbehave."""

import json
import shutil
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from drawn import name

import tagscout
from tagscout.conf.compose import compose

EXAMPLES = Path(__file__).parents[2] / "examples" / "plugins"
BOTH = ["kernel=shared_neighbours", "selector=most_doubtful"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the examples under an awkward name. Python forgets them afterwards."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    folder = shutil.copytree(EXAMPLES, tmp_path / "Ann's plugins (1)")
    monkeypatch.setenv("TAGSCOUT_PLUGINS", str(folder))
    yield folder
    for module in folder.glob("*.py"):
        sys.modules.pop(module.stem, None)


def test_the_examples_work_in_run_and_evaluate_and_are_remembered(run, folder, photos, shell, cli, monkeypatch):
    workspace = run(*BOTH).store.root
    compared = ["features=classic", "kernel=shared_neighbours", "selector=most_doubtful,random", "hunts.runs=2"]
    assert "most_doubtful" in str(tagscout.evaluate(photos, workspace, overrides=compared)["rows"])

    monkeypatch.delenv("TAGSCOUT_PLUGINS")
    listed = json.loads(cli("plugins", "--format", "json", "--workspace", workspace)[1])
    assert [f"{row['kind']}={row['name']}" for row in listed if row["folder"] == str(folder)] == BOTH
    for command in (["find", "rex", "--example", name(0), "selector.aim=0.9"], ["questions", "rex"]):
        code, out, err = shell.tagscout(*command, "--workspace", workspace)
        assert (code, ".jpg" in out) == (0, True), err


def test_the_examples_pass_the_contract_tests(shell, monkeypatch):
    monkeypatch.setitem(shell.env, "TAGSCOUT_PLUGINS", str(EXAMPLES))
    monkeypatch.setitem(shell.env, "TAGSCOUT_TEST_API_URL", shell.env["PREFECT_API_URL"])
    chosen = ["-k", "shared_neighbours or most_doubtful", "-rp", "-p", "no:cacheprovider"]
    tests = shell.start("-m", "pytest", EXAMPLES.parents[1] / "tests", *chosen, stdout=PIPE)
    report = tests.communicate()[0]
    assert (tests.returncode, "shared_neighbours" in report, "most_doubtful" in report) == (0, True, True), report


def test_a_hunt_remembers_the_folder_that_it_was_started_with(run, folder, monkeypatch):
    monkeypatch.delenv("TAGSCOUT_PLUGINS")
    library = run()
    monkeypatch.chdir(folder.parent)
    library.find(name(0), name="rex", overrides=["selector=most_doubtful", f'hydra.searchpath=["{folder.name}"]'])
    monkeypatch.chdir("/")
    assert len(tagscout.Library(library.store.root).hunt("rex").questions()) == 1


def test_editing_a_plugin_recomputes_its_stage_and_editing_another_does_not(run, folder):
    def graph_after_editing(file, old, new):
        (folder / file).write_text((folder / file).read_text().replace(old, new))
        library = run(*BOTH)
        return library.snapshot.output("photo_graph").sum(), "photo_graph" in library.last_run.report["computed"]

    (folder / "scales.py").write_text("SCALE = 1.0\n")
    total, _ = graph_after_editing(
        "shared_neighbours.py", "return graph.max", "from scales import SCALE\n        return SCALE * graph.max"
    )
    assert graph_after_editing("most_doubtful.py", "np.abs", "np.square") == (total, False)
    assert graph_after_editing("scales.py", "1.0", "0.5") == (total / 2, True)
    assert graph_after_editing("shared_neighbours.py", "SCALE *", "SCALE / 2 *") == (total / 4, True)


FAULTY = """
import numpy as np
from scipy.sparse import eye_array
from tagscout.core.protocols.tags import Ranking

class Faulty:
    k, round_size, trains_at_once, candidates = 5, 1, True, np.arange(1, 6)
    def train(self, clues): return dict()
    def start(self, *arguments): return self
    def {}
"""


@pytest.mark.parametrize(
    ("kind", "method", "fault"),
    [
        ("kernel", "graph(self, looks): return eye_array(3)", r"the shape \(3, 3\), not \(24, 24\)"),
        ("kernel", "graph(self, looks): return eye_array(24) * np.nan", "NaN"),
        ("kernel", "graph(self, looks): return eye_array(24, k=1)", "not symmetric"),
        ("tag_kernel", "graph(self, tags): return np.eye(tags.shape[1])", "not a SciPy sparse matrix"),
        ("clusterer", "cluster(self, index, graph): return np.zeros(2, int)", "the shape"),
        ("prior", "fit(self, seen): return {'typed': seen.collection.tags.data * np.nan}", "NaN"),
        ("ranker", "rank(self, problem, spread): return Ranking(problem.initial + 2)", "outside 0..1"),
    ],
)
def test_a_faulty_plugin_is_named(run, folder, kind, method, fault):
    write(folder, kind, method)
    with pytest.raises(tagscout.UserError, match=f"^{kind}=faulty .*{fault}"):
        run(f"{kind}=faulty")


def test_a_faulty_plugin_of_a_hunt_is_named(run, folder):
    library = run()
    write(folder, "selector", "choose(self, view): return np.array([np.nan])")
    with pytest.raises(tagscout.UserError, match=r"(?i)selector.faulty"):
        library.find(name(0), overrides=["selector=faulty"]).questions()
    write(folder, "probability", "__call__(self, asked, said): return np.full((1, 5), np.nan)")
    with pytest.raises(tagscout.UserError, match=r"(?i)probability.faulty"):
        library.find(name(0), overrides=["probability=faulty"])
    write(folder, "aggregator", "aggregate(self, votes): self.belief = self.reliability = np.ones(5); return self")
    hunt = library.find(name(0), overrides=["aggregator=faulty"])
    hunt.answer(name(1), True)
    with pytest.raises(tagscout.UserError, match=r"(?i)aggregator.faulty"):
        hunt.results()


@pytest.mark.parametrize(
    ("yaml", "message"),
    [("k: 1", "names no class"), ("_target_: nowhere.Thing", "no nowhere.py"), ("_target_: [", "mine.yaml")],
)
def test_a_plugin_that_cannot_be_loaded_is_refused_before_any_work(folder, yaml, message):
    (folder / "kernel" / "mine.yaml").write_text(yaml)
    with pytest.raises(tagscout.UserError, match=message):
        compose(["kernel=mine"]).check()


def write(folder, kind, method):
    (folder / kind).mkdir(exist_ok=True)
    (folder / kind / "faulty.yaml").write_text("_target_: faulty.Faulty")
    (folder / "faulty.py").write_text(FAULTY.format(method))
