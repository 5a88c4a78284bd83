"""Stages that rank tags."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tagscout.core.arrays import Sparse, best
from tagscout.core.collection import Collection
from tagscout.core.findings import Findings
from tagscout.core.index import Index, Indexed, Neighbours
from tagscout.core.protocols.looks import Extractor
from tagscout.core.protocols.tags import Observed, Prior, Problem, Ranker, Ranking, TagKernel, TagTexts
from tagscout.core.verdicts import Decisions
from tagscout.store import outputs
from tagscout.store.outputs import Key
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def tag_texts(
    run: Run, extractor: Extractor | None, collection: Collection, features: dict[str, Any], prompt: str, most: int
) -> TagTexts:
    """Embed the names of the commonest tags, where the features know words."""
    if extractor is None or not extractor.has_text or not features["present"].any():
        return TagTexts(np.zeros(0, np.int32), np.zeros((0, features["vectors"].shape[1]), np.float32))
    uses = collection.uses()
    tags = np.sort(best(uses, min(most, int(np.count_nonzero(uses)))))
    names = collection.vocabulary.keys.take(tags).to_pylist()
    return TagTexts(tags, extractor.embed_texts([prompt.replace("TAG", name) for name in names]), tower=True)


@stage
def tag_graph(run: Run, kernel: TagKernel, collection: Collection) -> Sparse:
    """Link the tags that share photos."""
    return kernel.graph(collection.tags)


@stage
def prior(
    run: Run,
    method: Prior,
    collection: Collection,
    features: dict[str, Any],
    index: Indexed,
    neighbours: Neighbours,
    texts: TagTexts,
) -> dict[str, Any]:
    """Learn what each tag is worth on each photo, before the graphs."""
    return dict(method.fit(Observed(collection, Index.of(features, index.cells), neighbours, texts)))


@stage
def ranking(
    run: Run, ranker: Ranker, collection: Collection, keys: dict[str, Key], tag_kernel: TagKernel, prior: Prior
) -> Ranking:
    """Score each photo's tags in the collection."""
    return ranker.rank(Problem.of(_outputs(run, keys), tag_kernel, prior), run.spread)


@stage
def findings(
    run: Run,
    ranker: Ranker,
    keys: dict[str, Key],
    tag_kernel: TagKernel,
    prior: Prior,
    ranking: Ranking,
    merged: dict[str, str],
) -> Findings:
    """Index the scores by tag, and look for wrong tags, missing tags and spelling variants."""
    problem = Problem.of(_outputs(run, keys), tag_kernel, prior)
    vocabulary = problem.collection.vocabulary
    standing = Decisions(merged=merged).standing(len(vocabulary), vocabulary.find)
    return Findings.of(problem, ranker, ranking, standing, run.spread_here)


def _outputs(run: Run, keys: dict[str, Key]) -> Callable[[str, Any], Any]:
    return lambda name, kind: outputs.load(run.store, keys[name], kind)
