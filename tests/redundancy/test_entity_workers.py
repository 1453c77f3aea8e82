import numpy as np
import pytest

from hyperbayes.redundancy import EntityWorkers
from hyperbayes.redundancy.entity_workers import retag
from hyperbayes.redundancy.task import bio_tags
from hyperbayes.redundancy.workers import Order, mean_diagonal

TWO_TYPES = np.array(
    [
        [0.90, 0.04, 0.01, 0.02, 0.03],
        [0.20, 0.60, 0.05, 0.10, 0.05],
        [0.30, 0.10, 0.50, 0.00, 0.10],
        [0.20, 0.10, 0.05, 0.60, 0.05],
        [0.30, 0.00, 0.10, 0.10, 0.50],
    ]
)


def test_matrices_are_counts_plus_one_from_the_crowd():
    answers = [["O", "O", "?"], ["B-X", "?", "?"], ["O", "?", "?"], ["I-X", "B-X", "?"]]
    workers = EntityWorkers.from_tags(answers, ["O", "B-X", "B-X", "I-X"])
    crowd = np.array([1, 2, 0]) / 3
    assert workers.tags.tolist() == ["O", "B-X", "I-X"]
    np.testing.assert_allclose(workers.real[:, 1], [(np.array([1, 1, 0]) + crowd) / 3, crowd])


def test_other_types_keep_each_kind_of_error():
    rng = np.random.default_rng(0)
    three = retag(TWO_TYPES, 3, rng)
    np.testing.assert_allclose(three[0], [0.9, *[0.02, 0.04 / 3] * 3])
    np.testing.assert_allclose(three[3], [0.2, 0.05, 0.025, 0.6, 0.05, 0.05, 0.025])
    np.testing.assert_allclose(retag(TWO_TYPES, 1, rng), [[0.9, 0.06, 0.04], [0.35, 0.6, 0.05], [0.4, 0.1, 0.5]])


@pytest.mark.parametrize("types", ["XY", "A", "ABCDEF"])
def test_each_worker_gets_the_ability_drawn(types):
    workers = EntityWorkers(tags=bio_tags({"X", "Y"}), real=TWO_TYPES[None])
    abilities = np.array([0.35, 0.62, 0.99])
    confusion = workers.confusions(bio_tags(set(types)), abilities, np.random.default_rng(0))
    np.testing.assert_allclose(mean_diagonal(confusion), abilities)
    np.testing.assert_allclose(confusion.sum(axis=2), 1)
    assert confusion.min() >= 0
    assert confusion[:, 0, 0].min() >= 0.9 - 1e-12  # a poor tagger misses entities, and leaves O alone


def test_an_accuracy_below_marking_nothing_is_refused():
    with pytest.raises(ValueError, match=r"0\.333"):
        EntityWorkers(tags=bio_tags({"X", "Y"}), real=TWO_TYPES[None]).check(bio_tags({"A"}), 0.3, 1)


def test_the_real_workers_meet_the_papers_hardest_conditions(real_data):
    workers = EntityWorkers.conll()
    ability = mean_diagonal(workers.real)
    assert len(ability) == 47
    np.testing.assert_allclose([ability.min(), ability.max()], [0.22, 0.91], atol=0.015)
    rng = np.random.default_rng(0)
    for classes in (workers.tags, bio_tags({"Chemical", "Disease"})):
        for accuracy in (0.3, 0.9):
            truth = np.tile(np.arange(len(classes)), 200)
            _, choice = workers.answer(Order(truth, np.full(200, len(classes)), classes, accuracy, 50), rng, rng)
            assert (choice == truth[:, None]).mean() == pytest.approx(accuracy, abs=0.01)
