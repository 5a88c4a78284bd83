import numpy as np
import pytest

from tagscout.conf.compose import compose, registry
from tagscout.core.errors import UserError
from tagscout.core.protocols.crowds import Votes


def aggregator(name, *overrides):
    return compose([f"aggregator={name}", *overrides]).plugin("aggregator").build()


def votes(*triples):
    item, worker, yes = np.array(triples).T
    return Votes(item, worker, yes.astype(bool))


def crowd(errors, items=400):
    """Every worker votes on every item, and errs at their own rate."""
    rng = np.random.default_rng(0)
    truth = rng.random(items) < 0.3
    item, worker = np.indices((items, len(errors))).reshape(2, -1)
    return truth, Votes(item, worker, truth[item] ^ (rng.random(len(item)) < np.array(errors)[worker]))


@pytest.mark.parametrize("name", registry()["aggregator"])
class TestEveryAggregator:
    def test_a_lone_workers_answers_are_certain(self, name):
        agreed = aggregator(name).aggregate(votes((0, 0, 1), (1, 0, 0), (2, 0, 1)))
        assert agreed.belief.tolist() == [1, 0, 1]
        assert agreed.reliability.tolist() == [1]

    def test_an_uncontested_no_stands_among_many_yeses(self, name):
        yeses = [(item, worker, 1) for item in range(300) for worker in range(3)]
        agreed = aggregator(name).aggregate(votes(*yeses, (300, 0, 0)))
        assert agreed.belief[300] < 0.5 < agreed.belief[:300].min()

    def test_two_newcomers_who_disagree_tie(self, name):
        assert aggregator(name).aggregate(votes((0, 0, 1), (0, 1, 0))).belief == pytest.approx([0.5])

    def test_it_beats_its_average_worker_and_tells_the_worst(self, name):
        truth, said = crowd([0.1, 0.15, 0.2, 0.2, 0.4])
        agreed = aggregator(name).aggregate(said)
        assert ((agreed.belief > 0.5) == truth).mean() > 0.9
        assert agreed.reliability.argmin() == 4
        assert ((agreed.belief >= 0) & (agreed.belief <= 1)).all()


def test_dawid_skene_recovers_error_rates_and_outvotes_guessers():
    errors = [0.05, 0.1, 0.5, 0.5, 0.5, 0.15]
    truth, said = crowd(errors, items=1500)
    agreed, majority = (aggregator(name).aggregate(said) for name in ("dawid_skene", "majority"))
    assert 1 - agreed.reliability == pytest.approx(errors, abs=0.04)
    assert ((agreed.belief > 0.5) == truth).mean() > ((majority.belief > 0.5) == truth).mean() + 0.05


def test_unchecked_votes_get_the_prior_accuracy():
    assert aggregator("dawid_skene").aggregate(votes((0, 0, 1), (1, 1, 0))).belief == pytest.approx([0.85, 0.15])


def test_a_bad_parameter_is_refused():
    with pytest.raises(UserError, match="accuracy"):
        aggregator("dawid_skene", "aggregator.accuracy=0.3")
