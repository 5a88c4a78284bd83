"""A hunt's neighbourhood as a graph, for GraphML."""

import networkx as nx
import numpy as np

from tagscout.core.answers import Record
from tagscout.core.arrays import best
from tagscout.core.hunt import as_they_stand
from tagscout.core.text import for_xml
from tagscout.library.hunts.state import Moment
from tagscout.library.snapshot import Snapshot

MOST_PHOTOS = 1000  # the likeliest results that are drawn: every pair of them is weighed
LINKS = 3  # from each photo, to those that it vouches for most


def neighbourhood(snapshot: Snapshot, record: Record, moment: Moment) -> nx.Graph:
    """An edge's weight is f's chance that one photo is a match, were the other the only one known."""
    standing, quest, graph = moment.standing, moment.search.quest, nx.Graph()
    results = [found.photo for found in standing.results()[:MOST_PHOTOS]]
    places = np.flatnonzero(np.isin(standing.f.candidates, [*results, *standing.answers]))
    photos = standing.f.candidates[places]
    names = [_text(photo) for photo in snapshot.ids(photos)]
    for name, photo, place in zip(names, photos.tolist(), places, strict=True):
        belief = standing.beliefs[place]
        role = "rejected" if belief < 0.5 else "confirmed" if belief > 0.5 else "undecided"
        graph.add_node(name, role=role, probability=float(standing.chances[place]))
        if photo in results:
            graph.nodes[name].update(rank=results.index(photo) + 1, reason=_text(standing.reason(photo)))

    def link(name: str, chances: np.ndarray, count: int) -> None:
        strongest = [at for at in best(chances, count) if chances[at] > 0 and names[at] != name]
        graph.add_weighted_edges_from((name, names[at], float(chances[at])) for at in strongest)

    for name, place in zip(names, places, strict=True):
        link(name, standing.f(np.array([[place]]), np.array([[True]]), alone=True)[0, places], LINKS + 1)
    for shown, example in zip((e for e in record.examples if e.present), quest.examples, strict=True):
        name = _text(f"file:{shown.name}" if shown.file else shown.name)
        graph.add_node(name, role="example", probability=1.0)
        alone = quest.probability.start(quest.clues, quest.state, [example], {}, quest.wanted)
        chances = dict(zip(alone.candidates.tolist(), as_they_stand(alone).tolist(), strict=True))
        link(name, np.array([chances.get(photo, 0) for photo in photos.tolist()]), 3 * LINKS)
    return graph


def _text(text: str) -> str:
    return for_xml(text, "\ufffd")
