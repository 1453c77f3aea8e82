"""Simulated taggers, made from the confusion matrices of real ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..codes import Floats
from .loaders import crowd_tags
from .task import bio_tags
from .workers import MatrixWorkers, mean_diagonal


@dataclass(frozen=True, kw_only=True, eq=False)
class EntityWorkers(MatrixWorkers):
    """The paper's workers for named entities: real workers' confusion matrices, applied token by token.

    There are few real workers, and hardly any as good as 0.9. So each simulated worker draws an ability as
    in `BetaWorkers`, copies the real worker whose mean diagonal is nearest, and closes what gap is left by
    mixing in a perfect tagger, or one who tags everything O. Other entity types than the real workers' are
    handled by `retag`.
    """

    tags: np.ndarray
    """(K,) the real workers' tags: O, then B and I of each type."""
    real: Floats
    """(real workers, K, K) their confusion matrices."""

    @classmethod
    def conll(cls, n_workers: int | None = None) -> EntityWorkers:
        """The 47 Mechanical Turk workers of Rodrigues, Pereira and Ribeiro (2014), from HYPERBAYES_DATA."""
        return cls.from_tags(*crowd_tags(), n_workers=n_workers)

    @classmethod
    def from_tags(cls, answers: np.ndarray, truth: np.ndarray, *, n_workers: int | None = None) -> EntityWorkers:
        """From `answers` (tokens, workers), where "?" is no answer, and the tokens' true BIO tags.

        Each row gets one extra count, spread like the whole crowd's row, for tags that a worker never met.
        """
        answers, truth = np.asarray(answers), np.asarray(truth)
        if answers.ndim != 2 or len(answers) != len(truth):
            raise ValueError(
                f"answers has shape {answers.shape}: it needs a row for each of the {len(truth)} true tags, "
                "and a column a worker."
            )
        token, worker = np.nonzero(answers != "?")
        given = answers[token, worker]
        seen = {*pd.unique(truth), *pd.unique(given)}
        tags = pd.Index(bio_tags({tag[2:] for tag in seen - {"O"}}))
        if strange := sorted(seen - set(tags)):
            raise ValueError(f"The tags {strange[:5]} are not BIO. Use O, B-type, I-type, and ? for no answer.")
        counts = np.zeros((answers.shape[1], len(tags), len(tags)))
        np.add.at(counts, (worker, tags.get_indexer(truth[token]), tags.get_indexer(given)), 1)
        crowd = _normalise(counts.sum(axis=0) + np.eye(len(tags)))
        real = _normalise(counts[np.unique(worker)] + crowd)
        return cls(tags=tags.to_numpy(dtype=str), real=real, n_workers=n_workers)

    def check(self, classes: np.ndarray, accuracy: float, redundancy: int) -> None:
        super().check(classes, accuracy, redundancy)
        if classes.tolist()[0] != "O":
            raise ValueError("EntityWorkers tag sentences. For a task with one label an item, use BetaWorkers.")
        if accuracy <= 1 / len(classes):
            raise ValueError(
                f"With {len(classes)} tags, a worker who marks no entity already has a mean diagonal of "
                f"{1 / len(classes):.3f}, so accuracy {accuracy} is out of reach. Ask for a higher one."
            )

    def confusions(self, classes: np.ndarray, abilities: Floats, rng: np.random.Generator) -> Floats:
        real = self.real
        if classes.tolist() != self.tags.tolist():
            real = np.stack([retag(matrix, len(classes) // 2, rng) for matrix in real])
        real_ability = mean_diagonal(real)
        nearest = np.abs(abilities[:, None] - real_ability).argmin(axis=1)
        start = real_ability[nearest]
        perfect = np.eye(len(classes))
        idle = np.tile(perfect[0], (len(classes), 1))
        towards = np.where((abilities > start)[:, None, None], perfect, idle)
        room = mean_diagonal(towards) - start
        share = np.divide(abilities - start, room, out=np.zeros_like(room), where=room != 0).clip(0, 1)
        return real[nearest] + share[:, None, None] * (towards - real[nearest])


def retag(confusion: Floats, n_types: int, rng: np.random.Generator) -> Floats:
    """Carry one worker's matrix over to `n_types` other entity types.

    Each new type takes after one of the worker's own, picked at random and distinct while they last. It keeps
    that type's rates of right tags, of B for I and I for B, and of misses. Wrong types and false alarms keep
    their rates too, and are shared evenly among the new types; with a single type, a wrong type is a miss.
    """
    sources = np.resize(rng.permutation(len(confusion) // 2), n_types)
    any_type = confusion[:, 1:].reshape(len(confusion), -1, 2).sum(axis=1)
    result = np.zeros((2 * n_types + 1, 2 * n_types + 1))
    result[0, 1:] = np.tile(any_type[0] / n_types, n_types)
    for new_type, source in enumerate(sources):
        new, old = slice(2 * new_type + 1, 2 * new_type + 3), slice(2 * source + 1, 2 * source + 3)
        result[new, 1:] = np.tile((any_type[old] - confusion[old, old]) / max(n_types - 1, 1), n_types)
        result[new, new] = confusion[old, old]
    result[:, 0] = (1 - result.sum(axis=1)).clip(0)
    return result


def _normalise(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
