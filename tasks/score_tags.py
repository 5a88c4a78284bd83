"""Stages that score ranked tags: against labels, or on typed tags that were hidden from the run."""

from collections import defaultdict
from typing import Any

import numpy as np

from tagscout.conf.compose import Config
from tagscout.core.arrays import best
from tagscout.core.collection import Collection
from tagscout.core.metrics import Scores, auc, average_precision
from tagscout.library.search import by_position, ranked
from tagscout.library.snapshot import Snapshot
from tagscout.library.tags import Tagging
from tagscout.store.outputs import Key
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage

LEAST_TAGGED = 10  # a tag on fewer photos says too little to be a query
MOST_QUERIES = 50


@stage
def score_tags(run: Run, keys: dict[str, Key], config: dict[str, Any], truth: dict[str, list[str]]) -> Scores:
    """Search for each labelled concept that was typed often enough, both rightly and wrongly."""
    snapshot = Snapshot(run.store, run.source, Config(**config), keys)
    tagging, cases, figures, right, wrong = Tagging(snapshot), [], defaultdict(list), [], []
    for entity, labelled in truth.items():
        if (tag := tagging.find(entity)) is None:
            continue
        (photos, scores), relevant = tagging.carriers(tag), [snapshot.row(photo) for photo in labelled]
        hits = np.isin(photos, relevant)
        if len(photos) < LEAST_TAGGED or hits.all() or not hits.any():
            continue
        cases.append(entity)
        right.append(scores[hits])
        wrong.append(scores[~hits])
        shuffled = np.random.default_rng(0).permutation(len(photos))  # eq. 13 leaves many ties
        placed = shuffled[best(by_position(tagging, tag)[1][shuffled], None)]
        tagged, everywhere = (np.isin(ranked(tagging, entity, None, only)[0], relevant) for only in (True, False))
        figures["tagged_map"].append(average_precision(tagged, hits.sum()))
        figures["position_map"].append(average_precision(hits[placed], hits.sum()))
        figures["all_map"].append(average_precision(everywhere, len(relevant)))
        figures["tag_auc"].append(auc(right[-1], wrong[-1]))
    overall = {"pooled_auc": auc(np.concatenate(right), np.concatenate(wrong))} if cases else {}
    return Scores(cases, {name: np.array(values) for name, values in figures.items()}, overall)


@stage
def score_hidden_tags(run: Run, keys: dict[str, Key], config: dict[str, Any], whole: Collection) -> Scores:
    """Search for common tags, and see how soon the photos that they were hidden on come up among the untagged."""
    tagging, carriers = Tagging(Snapshot(run.store, run.source, Config(**config), keys)), whole.tags.T.tocsr()
    uses = np.diff(carriers.indptr)
    common = np.flatnonzero(uses >= min(LEAST_TAGGED, uses.max()))
    cases, precisions = [], []
    for number in np.random.default_rng(config["values"]["evaluation"]["seed"]).permutation(common):
        name, had = whole.vocabulary[number], carriers[[number]].indices
        if (tag := tagging.find(name)) is None or not len(hidden := np.setdiff1d(had, tagging.carriers(tag)[0])):
            continue
        found, scores, typed = ranked(tagging, name, None, tagged_only=False)
        cases.append(name)
        precisions.append(average_precision(np.isin(found[~typed & (scores > 0)], hidden), len(hidden)))
        if len(cases) == MOST_QUERIES:
            break
    return Scores(cases, {"hidden_map": np.array(precisions)} if cases else {})
