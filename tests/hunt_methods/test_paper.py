"""φ, φ′ and the paper's methods, on graphs with known answers."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.special import ndtr

from tagscout.core import hunt_value
from tagscout.core.errors import UserError
from tagscout.core.hunt import Tally, as_they_stand
from tagscout.core.hunt_value import phi

# The running example: B and C overlap most with A but lead nowhere; D and E lead to F, G and H.
A, B, C, D, E, F, G, H = range(8)
AB, AC, AD, AE, CF, DE, DF, DH, EF, EG = 0.62, 0.5, 0.45, 0.42, 0.05, 0.1, 0.55, 0.52, 0.4, 0.3
RUNNING = {(A, B): AB, (A, C): AC, (A, D): AD, (A, E): AE, (C, F): CF, (D, F): DF, (D, H): DH, (E, F): EF, (E, G): EG}


def value(standing, *photos):
    view = standing.view(len(photos), len(photos))
    return phi(view, np.searchsorted(view.f.candidates, [photos]))[0]


def test_phi_is_the_four_term_expansion(on_graph):
    expansion = (
        AD * AE * (2 + (DF + EF) + AB)
        + AD * (1 - AE) * (1 + AB + DF + DH)
        + AE * (1 - AD) * (1 + AB + AC + EF)
        + (1 - AD) * (1 - AE) * (AB + AC + 2 * 0)
    )
    assert value(on_graph(RUNNING, 4).after({}), D, E) == pytest.approx(expansion)


def test_phi_prime_is_the_two_term_expansion(on_graph):
    standing = on_graph(RUNNING | {(D, E): DE, (A, E): 0.4}, 4).after({D: Tally(1.0)})
    chance = DE + 0.4
    assert value(standing, E) == pytest.approx(chance * (2 + (DF + EF) + AB) + (1 - chance) * (1 + AB + DF + DH))


def test_sampled_phi_is_seeded_and_near_the_enumerated(on_graph, monkeypatch):
    rng = np.random.default_rng(1)
    edges = {(i, j): rng.uniform(0, 0.08 if i else 0.7) for i, j in combinations(range(25), 2)}
    standing, asked = on_graph(edges, 15).after({}), range(1, 13)
    sampled = value(standing, *asked)
    assert value(standing, *asked) == sampled
    monkeypatch.setattr(hunt_value, "MOST_OUTCOMES", 2**12)
    assert 0 < abs(value(standing, *asked) - sampled) < 0.25


@pytest.mark.parametrize("seed", range(4))
def test_exact_solves_max_cut(on_graph, plugin, seed):
    graph = nx.relabel_nodes(nx.gnp_random_graph(8, 0.5, seed), lambda node: node + 1)
    standing = on_graph(dict.fromkeys(graph.edges, 1 / 16) | {(0, node): 0.5 for node in graph}, 8).after({})
    for size in range(1, 5):
        side = standing.questions(plugin("selector", "exact"), size)
        assert nx.cut_size(graph, side) == max(nx.cut_size(graph, nodes) for nodes in combinations(graph, size))


def test_exact_refuses_with_the_count(on_graph, plugin):
    standing = on_graph({(0, photo): 0.5 for photo in range(1, 61)}, 20).after({})
    with pytest.raises(UserError, match="75,394,027,566 sets of 10 among 60"):
        standing.questions(plugin("selector", "exact"), 10)


def test_no_selector_beats_exact(on_graph, plugin, any_selector):
    rng = np.random.default_rng(2)
    edges = {(i, j): rng.uniform(0, 0.6) * (not i or rng.random() < 0.3) for i, j in combinations(range(12), 2)}
    standing = on_graph(edges, 6).after({3: Tally(1.0), 5: Tally(0.0)})
    ours, optimum = (
        standing.questions(plugin("selector", name, round_size=None), 3) for name in (any_selector, "exact")
    )
    assert value(standing, *ours) <= value(standing, *optimum) + 1e-9


@pytest.mark.parametrize(("name", "asked"), [("low_hanging", {B, C}), ("centrality", {D, E}), ("tophits", {D, E})])
def test_heuristics_on_the_running_example(on_graph, plugin, name, asked):
    assert set(on_graph(RUNNING, 4).after({}).questions(plugin("selector", name), 2)) == asked


def test_tophits_prefers_questions_that_vouch_for_the_same_results(on_graph, plugin):
    """1 and 2 lead to the same two photos; 3 leads, a little more surely than 2, to two others."""
    edges = {(0, 1): 0.5, (0, 2): 0.5, (0, 3): 0.5, (3, 6): 0.42, (3, 7): 0.42}
    standing = on_graph(edges | {(1, 4): 0.5, (1, 5): 0.5, (2, 4): 0.4, (2, 5): 0.4}, 4).after({})
    assert set(standing.questions(plugin("selector", "centrality"), 2)) == {1, 3}
    assert set(standing.questions(plugin("selector", "tophits"), 2)) == {1, 2}


def test_the_papers_f_is_the_geometric_mean_of_the_best_overlaps(clues_of, quest_of):
    rng = np.random.default_rng(3)
    rows = [{kind: list(rng.choice(list("abcdef"), 3, False)) for kind in ("tags", "people")} for _ in range(30)]
    quest = quest_of(clues_of(rows), "paper", top=2)
    mean, deviation = quest.state["mean"][:2], quest.state["deviation"][:2]

    def g(one, other):
        shared = np.array([len(set(rows[one][kind]) & set(rows[other][kind])) for kind in ("tags", "people")])
        return 0.1 + 0.9 * np.sqrt(ndtr((shared - mean) / deviation).prod()) * (shared.any() and one != other)

    f = quest.after({1: Tally(1.0), 2: Tally(1.0), 3: Tally(0.0)}).f
    expected = [np.sqrt(np.prod(sorted(g(photo, match) for match in (0, 1, 2))[1:])) for photo in f.candidates]
    assert as_they_stand(f) == pytest.approx(expected, rel=1e-4)
    before = quest.after({}).f
    assert np.array_equal(before.candidates, f.candidates)
    assert before(np.array([[0, 1, 2]]), np.array([[True, True, False]]))[0] == pytest.approx(expected, rel=1e-4)
