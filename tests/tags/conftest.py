"""A made-up collection with known right and wrong tags."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from tagscout.conf.compose import compose
from tagscout.core.arrays import unit
from tagscout.core.collection import Collection
from tagscout.core.index import Index
from tagscout.core.photos import photo_table
from tagscout.core.protocols.tags import Observed, Problem, TagTexts

THINGS = ["dog", "cat", "flower", "red car"]


class Album:
    """Photo i shows THINGS[i % 4]. A fifth lack that tag, every 23rd has the next thing's, and years are random."""

    def __init__(self, count=200, seed=0):
        rng = np.random.default_rng(seed)
        self.centres = rng.normal(size=(4, 24))
        self.vectors = (self.centres[np.arange(count) % 4] + 0.6 * rng.normal(size=(count, 24))).astype(np.float32)
        self.ids = [f"p{i:03}" for i in range(count)]
        self.shows = {photo: THINGS[i % 4] for i, photo in enumerate(self.ids)}
        self.wrong = {photo: THINGS[(i + 1) % 4] for i, photo in enumerate(self.ids) if i % 23 == 1}
        self.untyped = set(self.ids[::5])
        self.tags = {
            photo: [
                str(rng.choice(["2008", "2009"])),
                *[self.wrong.get(photo)] * (photo in self.wrong),
                *[self.shows[photo]] * (photo not in self.untyped),
            ]
            for photo in self.ids
        }

    def rows(self):
        return [{"id": photo, "tags": ";".join(tags)} for photo, tags in self.tags.items()]

    def photos(self):
        return [{"id": photo, "tags": tags} for photo, tags in self.tags.items()]


def make_problem(photos, vectors, overrides=(), texts=None, decisions=None):
    """What a ranker sees, and the configured ranker. `texts` gives some tags a text vector."""
    config, collection = compose(list(overrides)), Collection.of(photo_table(photos), decisions)
    index, count = Index(unit(vectors), np.asarray(vectors).any(axis=1)), len(photos)
    near, named = index.neighbours(20), sorted(texts or {})
    rows, places = np.nonzero(near.photos[:, :5] >= 0)
    edges = csr_array((np.ones(len(rows), np.float32), (rows, near.photos[rows, places])), shape=(count, count))
    numbers = np.array([collection.vocabulary.find(tag) for tag in named], int)
    words = TagTexts(numbers, unit(np.reshape([texts[tag] for tag in named], (len(named), index.vectors.shape[1]))))
    kernel, prior, ranker = (config.plugin(kind).build() for kind in ("tag_kernel", "prior", "ranker"))
    seen, graphs = (collection, index, near, words), (edges.maximum(edges.T), kernel.graph(collection.tags))
    return Problem(*seen, *graphs, kernel, np.arange(count) % 2, prior, prior.fit(Observed(*seen))), ranker


@pytest.fixture
def album():
    return Album()


@pytest.fixture(scope="session")
def problem_of():
    return make_problem


@pytest.fixture(scope="session")
def shared(build, tmp_path_factory):
    """The album with a few more tags, and its library. Tests leave no verdict standing in it."""
    album = Album()
    for photo, tag in ("p004", "Köln"), ("p008", "Köln"), ("p009", "koln"), ("p002", "flowers"), ("p013", "Mizzi"):
        album.tags[photo].append(tag)
    album.tags["p017"].append("dot")
    return album, build(tmp_path_factory.mktemp("album"), album.rows(), album.vectors)


@pytest.fixture
def library(shared):
    yield shared[1]
    while shared[1].verdicts():
        shared[1].undo()
