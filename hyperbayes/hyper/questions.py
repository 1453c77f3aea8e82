"""The user's description of hyper questions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from hyperbayes.answers import Answers, as_answers
from hyperbayes.codes import Codes, Ints
from hyperbayes.hyper import groups
from hyperbayes.hyper.tuples import Tuples

MAX_PARTS = 100_000_000
"""The most plain answers, counted each time they are used, that the hyper questions may hold."""
_FEWEST_ANSWERS = 3  # a vote among fewer cannot tell agreement from chance


@dataclass(frozen=True)
class HyperQuestions:
    """Join k questions into one, whose answer is the tuple of a worker's k answers.

    Experts agree on whole tuples, and guessers seldom do, so a few experts can outvote a crowd.

    Li, Baba and Kashima (2017), "Hyper questions: unsupervised targeting of a few experts in crowdsourcing", CIKM.

    Parameters
    ----------
    k : int or "auto"
        Questions in each hyper question. With "auto", `hb.fit` picks it from the answers alone.
    rounds : int or "all"
        Each round cuts the n questions into ⌊n/k⌋ groups. "all" takes every subset of k questions.
    grouping : "auto", "random" or "overlap"
        "random" is the paper's. "overlap" groups questions that share workers, so that sparse data keeps its
        answers. "auto" is "random" unless that would leave a typical group with fewer than three answers.

    Examples
    --------
    >>> import hyperbayes as hb
    >>> quiz = hb.simulate.few_experts(n_questions=20, seed=0)
    >>> hb.HyperQuestions(k=3, rounds=10).transform(quiz.answers, seed=1).n_questions
    60
    """

    k: int | Literal["auto"] = 3
    rounds: int | Literal["all"] = 100
    grouping: Literal["auto", "random", "overlap"] = "auto"

    def __post_init__(self) -> None:
        for name, word in (("k", "auto"), ("rounds", "all")):
            value = getattr(self, name)
            if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
                object.__setattr__(self, name, int(value))
            elif not (isinstance(value, str) and value == word):
                raise ValueError(f"{name} must be a whole number from 1 up, or {word!r}; got {value!r}.")
        if self.grouping not in ("auto", "random", "overlap"):
            raise ValueError(f"grouping must be 'auto', 'random' or 'overlap'; got {self.grouping!r}.")

    def transform(self, answers: Any, seed: int | None = 0) -> Answers:
        """The answers to the hyper questions, as `hb.fit` forms them with the same seed."""
        answers = as_answers(answers)
        tuples = self.join(answers.codes, np.random.default_rng(seed))
        if tuples.codes.n_answers == 0:
            raise ValueError(f"No worker answered all of any group of {self.k} questions. Use a smaller k.")
        return tuples.as_answers(answers)

    def join(self, codes: Codes, rng: np.random.Generator) -> Tuples:
        return Tuples.join(codes, self.groups(codes, rng), rng)

    def groups(self, codes: Codes, rng: np.random.Generator) -> Ints:
        """(groups, k) the questions in each hyper question."""
        k, n = self.k, codes.n_questions
        if k == "auto":
            raise ValueError("k='auto' is settled by hb.fit. Call fit.hyper.transform(...), or give k a number.")
        if k > n:
            raise ValueError(f"k={k} is more than the {n} questions. Use a k of at most {n}; the paper uses 2 to 7.")
        uses = math.comb(n - 1, k - 1) if self.rounds == "all" else self.rounds
        if uses * max(codes.n_answers, n) > MAX_PARTS:
            raise ValueError(
                f"rounds={self.rounds!r} with k={k} would use the {codes.n_answers:,} answers too many times: the "
                f"limit is {MAX_PARTS:,} in all. Use rounds={max(1, min(100, MAX_PARTS // codes.n_answers))} or fewer."
            )
        if self.rounds == "all":
            return groups.every_subset(n, k)
        sparse = groups.answers_kept_at_random(codes, k) < min(_FEWEST_ANSWERS, codes.n_workers)
        if self.grouping == "overlap" or (self.grouping == "auto" and sparse):
            return groups.by_overlap(codes, k, self.rounds, rng)
        return groups.at_random(n, k, self.rounds, rng)
