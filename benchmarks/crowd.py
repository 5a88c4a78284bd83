"""Accuracy and time of the aggregators, beside crowd-kit's, on real workers' answers.

    pip install crowd-kit
    python benchmarks/crowd.py DATA/crowd

Each subfolder holds answers.csv (task,worker,label) and truth.csv (task,truth). Both sides start from the
same data frame and end with a label for each task; a tie counts as "no".
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import DawidSkene, MajorityVote
from hydra.utils import instantiate
from measure import header, timed
from omegaconf import OmegaConf

from tagscout.core.protocols.crowds import Aggregator, Votes

OPTIONS = Path(__file__).parent.parent / "conf" / "aggregator"


def ours(aggregator: Aggregator, answers: pd.DataFrame) -> pd.Series:
    (item, tasks), (worker, _) = answers["task"].factorize(), answers["worker"].factorize()
    return pd.Series(aggregator.aggregate(Votes(item, worker, answers["label"].to_numpy() == 1)).belief > 0.5, tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    methods: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
        **{path.stem: partial(ours, instantiate(OmegaConf.load(path))) for path in sorted(OPTIONS.glob("*.yaml"))},
        "crowd-kit DawidSkene": lambda answers: DawidSkene().fit_predict(answers),
        "crowd-kit DawidSkene, 10 steps": lambda answers: DawidSkene(n_iter=10).fit_predict(answers),
        "crowd-kit MajorityVote": lambda answers: MajorityVote().fit_predict(answers),
    }
    header("Answers", "Method", "Accuracy", "ms, the best of the repeats")
    for path in sorted(arguments.data.glob("*/answers.csv")):
        answers, truth = pd.read_csv(path), pd.read_csv(path.with_name("truth.csv"), index_col="task")["truth"]
        for name, method in methods.items():
            times, results = zip(*(timed(method, answers) for _ in range(arguments.repeats)), strict=True)
            accuracy = (results[-1][truth.index] == truth).mean()
            print(f"| `{path.parent.name}` | {name} | {accuracy:.3f} | {1000 * min(times):.1f} |")


if __name__ == "__main__":
    main()
