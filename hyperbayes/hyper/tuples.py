"""Answers to groups of questions as answers to single questions, and the way back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hyperbayes.answers import Answers
from hyperbayes.codes import Bools, Codes, Floats, Ints


@dataclass(frozen=True, eq=False)
class Tuples:
    """Hyper questions that at least one worker answered in full."""

    plain: Codes
    codes: Codes
    """The hyper questions. Each lists only the tuples that someone gave."""
    members: Ints
    """(hyper questions, k) the plain questions in each."""
    parts: Ints
    """(hyper slots, k) the plain slots that each listed tuple is made of."""

    @classmethod
    def join(cls, plain: Codes, groups: Ints, rng: np.random.Generator) -> Tuples:
        """Join each worker's answers to each group of questions. Gold in `plain` carries over."""
        group, rows = complete_answers(plain, groups, rng)
        answered, question = np.unique(group, return_inverse=True)
        members = groups[answered]
        first, slot = distinct_tuples(question, plain.choice[rows], plain.max_choices)
        parts = plain.slot[rows[first]]
        n_listed = np.bincount(question[first], minlength=len(members))
        choice = slot - (np.cumsum(n_listed) - n_listed)[question]
        listed = Codes.listed(
            question, plain.worker[rows[:, 0]], choice, n_listed, n_workers=plain.n_workers, shared=False
        )
        allowed = plain.allowed[parts].all(axis=1)
        log_possible = np.log(plain.question_sum(plain.allowed.astype(float)))[members].sum(axis=1)
        share_listed = np.bincount(listed.slot_question, allowed, len(members)) * np.exp(-log_possible)
        with np.errstate(divide="ignore"):
            log_unlisted = log_possible + np.log1p(-np.where(share_listed > 1 - 1e-9, 1.0, share_listed))
        log_choices = plain.log_choices[members].sum(axis=1)
        return cls(
            plain,
            replace(listed, log_choices=log_choices, allowed=allowed, log_unlisted=log_unlisted),
            members,
            parts,
        )

    @cached_property
    def covered(self) -> Bools:
        """(Q,) the plain questions that get a decoding vote."""
        covered = np.zeros(self.plain.n_questions, dtype=np.bool_)
        covered[self.members[self.codes.slot_question[self.codes.allowed]]] = True
        return covered

    def decode(self, probabilities: Floats) -> Floats:
        """(hyper slots,) -> (plain slots,): each winning tuple votes on its members. Zero where none is covered."""
        # The tiny addition keeps a tuple that gold allows ahead of those that it rules out.
        winners = self.codes.winners(np.where(self.codes.allowed, probabilities + 1e-300, 0.0)) * self.codes.allowed
        voting = np.flatnonzero(winners)
        k = self.members.shape[1]
        votes = np.bincount(self.parts[voting].ravel(), np.repeat(winners[voting], k), self.plain.n_slots)
        return votes / np.where(self.covered, self.plain.question_sum(votes), 1)[self.plain.slot_question]

    def as_answers(self, original: Answers) -> Answers:
        """Under the user's own names: a question is "number: (its members)", and a label a tuple of labels."""
        width = len(str(len(self.members)))
        members = original.questions.to_numpy(object)[self.members]
        questions = [f"{i:0{width}}: ({', '.join(map(str, ids))})" for i, ids in enumerate(members)]
        labels = original.slot_label[self.parts]
        first, slot_label = distinct_tuples(np.zeros(len(labels), np.int64), labels, len(original.labels))
        tuples = list(map(tuple, original.labels.to_numpy(object)[labels[first]]))
        return Answers(
            codes=self.codes,
            questions=pd.Index(questions, name="question"),
            workers=original.workers,
            labels=pd.Index(tuples, tupleize_cols=False),
            slot_label=slot_label,
        )


def complete_answers(plain: Codes, groups: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The group (n,) and the plain answers (n, k) of each worker who answered every member of a group.

    Where a worker answered a member more than once, one of those answers is taken at random.
    """
    pairs, pair_start, repeats = np.unique(
        plain.question.astype(np.int64) * plain.n_workers + plain.worker,
        return_index=True,
        return_counts=True,
    )
    question_start = np.searchsorted(pairs, np.arange(plain.n_questions + 1) * plain.n_workers)
    counts = np.diff(question_start)[groups[:, 0]]
    group = np.repeat(np.arange(len(groups)), counts)
    found = (np.arange(len(group)) + (question_start[groups[:, 0]] - np.cumsum(counts) + counts)[group])[:, None]
    lookup = pd.Index(pairs)
    for member in groups.T[1:].astype(np.int64):
        place = lookup.get_indexer(member[group] * plain.n_workers + pairs[found[:, 0]] % plain.n_workers)
        group, found = group[place >= 0], np.column_stack([found, place])[place >= 0]
    return group, pair_start[found] + (rng.integers(repeats[found]) if repeats.max() > 1 else 0)


def distinct_tuples(prefix: Ints, digits: Ints, base: int) -> tuple[Ints, Ints]:
    """A row for each distinct (prefix, digits...), in sorted order, and each row's place in that order."""
    key = prefix.astype(np.int64)
    for digit in digits.T:
        if key.max(initial=0) >= 2**62 // base:
            key = np.unique(key, return_inverse=True)[1]
        key = key * base + digit
    distinct, place = np.unique(key, return_inverse=True)
    example = np.empty(len(distinct), dtype=np.int64)
    example[place] = np.arange(len(key))
    return example, place
