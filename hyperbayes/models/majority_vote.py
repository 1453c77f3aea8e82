"""Majority vote."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.models.base import Model


@dataclass(frozen=True, repr=False, kw_only=True)
class MajorityVote(Model):
    """The most frequent answer wins, and a choice's probability is its share of the votes.

    A worker's accuracy is how often they agree with the winner. There is no likelihood and nothing to sample.

    Examples
    --------
    >>> import hyperbayes as hb, pandas as pd
    >>> table = pd.DataFrame({"question": "q1", "worker": ["a", "b", "c"], "answer": ["cat", "dog", "cat"]})
    >>> hb.fit(table, hb.MajorityVote()).labels["q1"]
    'cat'
    """

    takes_hyper_questions: ClassVar[bool] = True

    def shares(self, codes: Codes) -> Floats:
        """(slots,) vote shares among the choices that gold allows; equal shares where none of them has a vote."""
        votes = np.where(codes.allowed, codes.votes, 0.0)
        total = codes.question_sum(votes)
        if not total.all():
            votes = np.where(total[codes.slot_question] > 0, votes, codes.allowed)
            total = np.maximum(codes.question_sum(votes), 1)
        return votes / total[codes.slot_question]
