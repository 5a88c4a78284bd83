"""Collections, verdicts, stored arrays and metrics, against plain Python."""

from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagscout.core.arrays import best
from tagscout.core.collection import Collection
from tagscout.core.metrics import auc, average_precision
from tagscout.core.photos import photo_table
from tagscout.core.text import fold
from tagscout.core.verdicts import Decisions, Verdict
from tagscout.store import arrays

quick = settings(max_examples=50, derandomize=True, deadline=None)


def in_order(collection, matrix, photo):
    row = matrix[[photo]]
    assert sorted(row.data) == list(range(1, row.nnz + 1))
    return collection.vocabulary.take(row.indices[np.argsort(row.data)])


@quick
@given(st.lists(st.lists(st.sampled_from(["Dog", "dog", "ＤＯＧ", "Köln", "Ko\u0308ln", "犬", " "])), min_size=1))
def test_tags_fold_and_keep_their_typed_order(lists):
    collection = Collection.of(photo_table({"id": str(i), "tags": tags} for i, tags in enumerate(lists)))
    for photo, tags in enumerate(lists):
        expected = [key for key in dict.fromkeys(map(fold, tags)) if key]
        assert [fold(tag) for tag in in_order(collection, collection.typed, photo)] == expected


def test_verdicts_change_the_tags_but_not_what_was_typed():
    photos = photo_table([{"id": "a", "tags": ["dgo", "cat", "Dog"]}, {"id": "b", "tags": ["Dog", "dog"]}])
    verdicts = [Verdict("reject", "cat", "a"), Verdict("merge", "dgo", into="dog"), Verdict("accept", "Rex", "a")]
    collection = Collection.of(photos, Decisions.of(verdicts))
    assert in_order(collection, collection.tags, 0) == ["Dog", "Rex"]
    assert in_order(collection, collection.typed, 0) == ["dgo", "cat", "Dog"]


def test_a_record_comes_back_as_it_was_saved(tmp_path):
    saved = Collection.of(photo_table([{"id": "a", "tags": ["x", "y"], "lat": 1.5}, {"id": "b", "owner": "o"}]))
    arrays.write(tmp_path, saved)
    loaded = arrays.read(tmp_path, Collection)
    assert loaded.vocabulary.spellings == pa.array(["x", "y"])
    assert loaded.tags.toarray().tolist() == [[1, 2], [0, 0]]
    assert loaded.facets["owner"].names[0] == "o"
    assert len(loaded.facets["people"].names) == 0
    np.testing.assert_equal(loaded.lat, [1.5, np.nan])


@quick
@given(st.lists(st.integers(0, 4), max_size=12), st.integers(0, 14))
def test_best_is_a_stable_sort(scores, count):
    assert best(np.array(scores, float), count).tolist() == sorted(range(len(scores)), key=lambda i: -scores[i])[:count]


@quick
@given(*[st.lists(st.integers(0, 4), min_size=1, max_size=8)] * 2)
def test_auc_counts_pairs(right, wrong):
    expected = np.mean([(r > w) + (r == w) / 2 for r, w in product(right, wrong)])
    assert auc(np.array(right), np.array(wrong)) == pytest.approx(expected)


def test_average_precision_counts_what_was_missed():
    assert average_precision(np.array([True, False, True]), relevant=3) == pytest.approx((1 + 2 / 3) / 3)
