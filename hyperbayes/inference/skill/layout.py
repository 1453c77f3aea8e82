"""The answers, arranged for the gradient kernel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.inference.skill import curves
from hyperbayes.models.skill import Link, log_others

_BLOCK = 512  # answers whose intermediate values stay in the fastest cache


class Layout(NamedTuple):
    """Answers sorted by *candidate*: a choice that someone gave. A question's other choices are one lump.

    Unsigned indexes spare Numba a test for negative ones.
    """

    curve: int
    n_workers: int
    has_slope: bool
    has_difficulty: bool
    worker: Ints
    """(N,)."""
    question: Ints
    """(N,) counted from the start of the block, as are the next two."""
    candidate: Ints
    """(N,)."""
    owner: Ints
    """(candidates,) each one's question."""
    chance: Floats
    """(N,) 1 / K, for a curve that needs it."""
    blocks: Ints
    """(blocks + 1, 3) the first question, candidate and answer of each block of whole questions."""


class Arranged:
    """A `Layout`, and the way between its candidates and the slots of the codes."""

    def __init__(self, codes: Codes, link: Link) -> None:
        self.codes, self.link = codes, link
        telling = codes.log_choices > 0  # with one choice, an answer says nothing
        voted = (codes.votes > 0) & telling[codes.slot_question]
        self.slots = np.flatnonzero(voted)
        self.owner = codes.slot_question[self.slots]
        self.in_lump = ~voted
        order = np.argsort(codes.slot, kind="stable")
        order = order if telling.all() else order[telling[codes.question[order]]]
        question, worker = codes.question[order], codes.worker[order]
        votes = codes.votes[self.slots]

        answer_start = np.concatenate([[0], np.cumsum(codes.answers_per_question * telling)])
        work = answer_start[:-1] + np.arange(codes.n_questions)
        first = np.append(np.unique(work // _BLOCK, return_index=True)[1], codes.n_questions)
        blocks = np.column_stack([first, np.searchsorted(self.owner, first), answer_start[first]])
        self.widest = int(np.diff(blocks, axis=0).max())

        def within_block(index: Ints, of: int, per: int) -> Ints:
            return (index - np.repeat(blocks[:-1, of], np.diff(blocks[:, per]))).astype(np.uint32)

        curve = curves.CURVES[link.curve]
        guesses = curve == curves.PROBIT_OR_GUESS
        self.layout = Layout(
            curve=curve,
            n_workers=codes.n_workers,
            has_slope=link.log_slope is not None,
            has_difficulty=link.difficulty is not None,
            worker=worker.astype(np.uint32),
            question=within_block(question, 0, 2),
            candidate=within_block(np.repeat(np.arange(len(votes)), votes), 1, 2),
            owner=within_block(self.owner, 0, 1),
            chance=np.exp(-np.minimum(codes.log_choices, 600))[question] if guesses else np.empty(0),
            blocks=blocks,
        )
        log_k = codes.log_choices[self.owner]
        self.head_start = votes * (log_k if guesses else log_others(log_k))
        """(candidates,) the part of the log odds that comes from K and not from the curve."""
        self.sure_answers = codes.answers_per_worker - np.bincount(worker, minlength=codes.n_workers)
        """(W,) answers to questions with one choice."""

    def gathered(self, by_slot: Floats) -> Floats:
        """(slots,) -> (candidates + Q,): each candidate's value, then each lump's total."""
        return np.concatenate([by_slot[self.slots], self.codes.question_sum(by_slot * self.in_lump)])

    def log_weights(self) -> Floats:
        """(candidates + Q,) log odds of being the truth before the curve has its say; -inf where gold forbids."""
        with np.errstate(divide="ignore"):
            weights = np.log(self.gathered(self.codes.allowed.astype(float)))
        n = len(self.slots)
        return np.concatenate([weights[:n] + self.head_start, np.logaddexp(weights[n:], self.codes.log_unlisted)])

    def spread(self, probabilities: Floats) -> Floats:
        """(candidates + Q,) -> (slots,), sharing each lump's probability among the choices in it."""
        codes, n = self.codes, len(self.slots)
        each = probabilities[n:] * np.exp(-np.maximum(self.log_weights()[n:], 0))
        by_slot = each[codes.slot_question] * codes.allowed
        by_slot[self.slots] = probabilities[:n]
        return by_slot
