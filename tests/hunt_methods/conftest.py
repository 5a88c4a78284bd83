from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from tagscout.core.arrays import unit
from tagscout.core.collection import Collection
from tagscout.core.hunt import Quest, Tally
from tagscout.core.index import Index
from tagscout.core.photos import photo_table
from tagscout.core.protocols.hunts import Clues, Example


def pytest_generate_tests(metafunc):
    """A test that takes `any_selector` or `any_probability` runs for every option in conf/."""
    for kind in ("selector", "probability"):
        if f"any_{kind}" in metafunc.fixturenames:
            options = sorted(file.name.removesuffix(".yaml") for file in (files("tagscout.conf") / kind).iterdir())
            metafunc.parametrize(f"any_{kind}", options)


@pytest.fixture(scope="session")
def plugin():
    def plugin(kind, name, **changes):
        settings = OmegaConf.create((files("tagscout.conf") / kind / f"{name}.yaml").read_text("utf-8"))
        return instantiate(settings, _partial_=True)(**changes)

    return plugin


@pytest.fixture(scope="session")
def clues_of():
    def clues_of(rows, vectors=None):
        photos = photo_table(row | {"id": f"{number:06}"} for number, row in enumerate(rows))
        vectors = np.zeros((len(rows), 0), np.float32) if vectors is None else unit(vectors)
        index = Index(vectors, vectors.any(axis=1))
        return Clues(Collection.of(photos), index, index.neighbours(20))

    return clues_of


@pytest.fixture(scope="session")
def sights(clues_of):
    """12 sights of 24 photos each, from 6 visits. Tags, positions and looks each tell a part of the truth."""
    rng, rows, sight = np.random.default_rng(0), [], np.arange(288) // 24
    for photo in range(288):
        visit = photo // 4
        row = {"owner": f"o{visit % 29}", "taken_at": datetime(2020, 1, 1) + timedelta(3 * visit, 240 * (photo % 4))}
        row["tags"] = ["trip", f"word{visit % 17}"] + [f"sight{sight[photo]}"] * (visit % 3 > 0)
        rows.append(row | ({"lat": 40.0 + sight[photo], "lon": 10 + visit % 6 / 5000} if visit % 2 else {}))
    return clues_of(rows, 0.5 * rng.normal(size=(12, 24))[sight] + rng.normal(size=(288, 24)))


@pytest.fixture(scope="session")
def quest_of(plugin):
    def quest_of(clues, name="learned", examples=(0,), wanted=20, **changes):
        probability = plugin("probability", name, **changes)
        examples = [example if isinstance(example, Example) else Example(example) for example in examples]
        return Quest(clues, probability, probability.train(clues), examples, wanted)

    return quest_of


@pytest.fixture(scope="session")
def play():
    def play(quest, selector, budget, matches):
        """The rounds of a truthful hunt, and where it ends."""
        answers, rounds = {}, []
        while asked := quest.after(answers).questions(selector, budget - len(answers)):
            rounds.append(asked)
            answers = answers | {photo: Tally(float(photo in matches)) for photo in asked}
        return rounds, quest.after(answers)

    return play


@dataclass(frozen=True)
class Additive:
    """A probability whose f is the sum of the weights of a photo's edges to the matches, as in the paper's appendix."""

    weights: np.ndarray
    matches: tuple = ()
    examples: tuple = ()

    def start(self, clues, state, examples, beliefs, least):
        examples = tuple(example.photo for example in examples)
        return Additive(self.weights, (*examples, *(photo for photo in beliefs if beliefs[photo] >= 0.5)), examples)

    @property
    def candidates(self):
        return np.setdiff1d(range(len(self.weights)), self.examples)

    def __call__(self, asked, said, alone=False):
        real = self.weights[[] if alone else list(self.matches)].sum(axis=0)
        return (real + (self.weights[self.candidates[asked]] * said[..., None]).sum(axis=1))[:, self.candidates].clip(
            0, 1
        )


@pytest.fixture(scope="session")
def on_graph(clues_of):
    def on_graph(edges, wanted):
        """A quest from photo 0 over a graph of {(photo, photo): weight}."""
        weights = np.zeros((1 + max(map(max, edges)),) * 2)
        weights[tuple(np.array(list(edges)).T)] = list(edges.values())
        return Quest(clues_of([{}] * len(weights)), Additive(weights + weights.T), {}, [Example(0)], wanted)

    return on_graph
