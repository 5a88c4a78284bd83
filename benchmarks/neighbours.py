"""The neighbour graph beside faiss HNSW at the same recall, and beside scikit-learn where search is exact.

    python benchmarks/neighbours.py 10000 100000 [DATA/landmarks/vectors.npy] [--hnsw 16x40 32x40] [--seed 0]

A number is a generated collection of that size. faiss builds each graph (M × efConstruction) and searches with
the least efSearch that comes within 0.005 of our recall; its query time is that of 10,000 photos, scaled to all.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from generated import Generated
from measure import header, timed
from threadpoolctl import threadpool_limits

from tagscout.conf.compose import compose
from tagscout.core.arrays import Floats, Ints, best, unit
from tagscout.core.cells import Cells
from tagscout.core.index import Index, Neighbours
from tagscout.core.protocols.running import Spread
from tagscout.plugins.runner.threads import Threads

SETTINGS = compose()["neighbours"]
K, CHECKED, QUERIED, MOST_EXACT = SETTINGS["k"], 1000, 10_000, 30_000

Row = tuple[str, float, float]  # method, seconds, recall


def recall(truth: Ints, found: Ints) -> float:
    return float(np.mean([np.isin(exact, some).mean() for exact, some in zip(truth, found, strict=True)]))


def ours(vectors: Floats, approximate: bool, spread: Spread) -> tuple[Index, Neighbours]:
    present = np.ones(len(vectors), bool)
    with threadpool_limits(1):
        cells = Cells.fit(vectors, present, K, SETTINGS["recall"], spread) if approximate else None
        index = Index(vectors, present, cells)
        return index, index.neighbours(K, spread)


def grown(index: Index, before: Neighbours, spread: Spread, vectors: Floats) -> Neighbours:
    present, now = np.ones(len(vectors), bool), np.arange(len(index.present))
    with threadpool_limits(1):
        cells = index.cells and index.cells.updated(vectors, present, now, spread)
        return Index(vectors, present, cells).neighbours(K, spread, (before, now))


def hnsw(vectors: Floats, graph: str, checked: Ints, truth: Ints, wanted: float) -> Row:
    import faiss

    links, effort = map(int, graph.split("x"))
    index = faiss.IndexHNSWFlat(vectors.shape[1], links, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = effort
    building, _ = timed(index.add, vectors)
    for index.hnsw.efSearch in np.geomspace(8, 2048, 49).astype(int).tolist():
        if (reached := recall(truth, index.search(vectors[checked], K + 1)[1])) >= wanted - 0.005:
            break
    querying, _ = timed(index.search, vectors[:QUERIED], K + 1)
    seconds = building + querying * max(1, len(vectors) / QUERIED)
    return f"faiss HNSW {graph}, efSearch {index.hnsw.efSearch}", seconds, reached


def brute_force(vectors: Floats, metric: str) -> Ints:
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=K, algorithm="brute", metric=metric).fit(vectors).kneighbors()[1]


def compare(vectors: Floats, graphs: list[str], spread: Spread) -> Iterator[list[Row]]:
    """Groups of rows; the first of each is ours."""
    checked = np.random.default_rng(1).permutation(len(vectors) * 99 // 100)[:CHECKED]
    nearest = Index(vectors, np.ones(len(vectors), bool)).nearest(vectors[checked], K + 1).photos
    truth = np.array([row[row != photo][:K] for photo, row in zip(checked, nearest, strict=True)])
    if len(vectors) <= MOST_EXACT:
        seconds, (_, found) = timed(ours, vectors, False, spread)
        rows = [("tagscout, exact", seconds, recall(truth, found.photos[checked]))]
        for metric in ("cosine", "euclidean"):
            seconds, photos = timed(brute_force, vectors, metric)
            rows.append((f"scikit-learn, brute force, {metric}", seconds, recall(truth, photos[checked])))
        yield rows

    seconds, (index, found) = timed(ours, vectors, True, spread)
    reached = recall(truth, found.photos[checked])
    yield [("tagscout, cells", seconds, reached), *(hnsw(vectors, graph, checked, truth, reached) for graph in graphs)]

    seconds, found = timed(grown, *ours(vectors[: len(vectors) * 99 // 100], True, spread), spread, vectors)
    yield [("tagscout, cells, after 1% new photos", seconds, recall(truth, found.photos[checked]))]

    queries = vectors[checked[:50]]
    seconds, lists = timed(lambda: [index.nearest(query[None], K + 1).photos[0] for query in queries])
    full, _ = timed(lambda: [best(vectors @ query, K + 1) for query in queries])
    one = "one query: tagscout, cells", seconds / len(queries), recall(truth[: len(queries)], np.array(lists))
    yield [one, ("one query: a NumPy product", full / len(queries), 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("collections", nargs="+")
    parser.add_argument("--hnsw", nargs="*", default=["16x40", "32x40"])
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    header("Vectors", "Method", "Seconds", f"Recall of {K}", "tagscout is")
    with Threads().start() as spread:
        for name in given.collections:
            vectors = Generated(int(name), given.seed).vectors() if name.isdigit() else unit(np.load(name))
            for rows in compare(vectors, given.hnsw, spread):
                for number, (method, seconds, reached) in enumerate(rows):
                    ratio = f"{seconds / rows[0][1]:.1f}×" if number else ""
                    shape = f"{len(vectors):,} × {vectors.shape[1]}"
                    print(f"| {shape} | {method} | {seconds:.3g} | {reached:.3f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
