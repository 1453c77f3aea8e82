"""The result object."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes
from hyperbayes.hyper import HyperQuestions, Tuples
from hyperbayes.inference.estimate import Diagnostics, Estimate
from hyperbayes.models.base import Model
from hyperbayes.result import tables

if TYPE_CHECKING:
    import xarray as xr


class FirstStage(NamedTuple):
    """The hyper questions of a fit, and the model's estimate on them."""

    tuples: Tuples
    estimate: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `hb.fit` found, under the user's own ids and labels."""

    answers: Answers
    model: Model
    codes: Codes
    """The answers' codes, with gold held fixed."""
    estimate: Estimate
    seed: int
    seconds: float = 0.0
    """How long the fit took."""
    ci_prob: float | None = None
    """The probability of the intervals in `workers` and `questions`. None is ArviZ's default."""
    hyper: HyperQuestions | None = None
    """With k settled, if it was "auto"."""
    k_evidence: pd.DataFrame | None = None
    """Why k="auto" chose as it did."""
    first: FirstStage | None = None

    @cached_property
    def labels(self) -> pd.Series:
        """The most probable answer to each question; missing where nobody answered."""
        return tables.labels(self)

    @cached_property
    def probabilities(self) -> pd.Series:
        """By (question, choice). `.unstack()` gives the table."""
        return pd.Series(
            self.estimate.probabilities, index=self.answers.slot_index, name="probability", copy=True
        )

    @cached_property
    def workers(self) -> pd.DataFrame:
        """n_answers, accuracy and the model's own parameters, each with its interval.

        Accuracy is the share of their questions that a worker is expected to get right. A point estimate has no
        posterior, so its interval is only the binomial one for that many answers.
        """
        return tables.workers(self)

    @cached_property
    def questions(self) -> pd.DataFrame:
        """label, probability, tied, n_answers and the model's own parameters, each with its interval."""
        return tables.questions(self)

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws, as ArviZ takes them. A point estimate is one chain of one draw."""
        from hyperbayes.result.idata import data_tree

        return data_tree(self)

    @property
    def method(self) -> str:
        """What ran: "mcmc", "nuts", "map" or "vote"."""
        return self.estimate.method

    @property
    def diagnostics(self) -> Diagnostics:
        own = self.estimate.diagnostics
        if self.first is None:
            return own
        first = self.first.estimate.diagnostics
        return replace(
            own,
            problems=(*own.problems, *(f"On the hyper questions: {problem}" for problem in first.problems)),
            disputed=own.disputed + first.disputed,
            separate_modes=own.separate_modes or first.separate_modes,
        )

    @property
    def converged(self) -> bool:
        """`diagnostics` says why."""
        return self.diagnostics.converged

    @cached_property
    def first_stage(self) -> Fit | None:
        """The fit to the hyper questions. It counts each answer once a round, so its intervals are too narrow."""
        if self.first is None:
            return None
        tuples, estimate = self.first
        return Fit(
            tuples.as_answers(self.answers),
            self.model,
            tuples.codes,
            estimate,
            self.seed,
            ci_prob=self.ci_prob,
        )

    @property
    def n_uncovered(self) -> int:
        """How many answered questions no hyper question covered. They have the plain model's result."""
        if self.hyper is None:
            return 0
        answered = self.codes.answers_per_question > 0
        return int((answered if self.first is None else answered & ~self.first.tuples.covered).sum())

    def with_ci_prob(self, ci_prob: float) -> Fit:
        """The same fit, with intervals of another probability in its tables."""
        return replace(self, ci_prob=tables.checked_ci_prob(ci_prob))

    def __repr__(self) -> str:
        answers = self.answers
        lines = [
            f"Fit of {self.model.name} by {self.method}: {answers.n_answers:,} answers by "
            f"{answers.n_workers:,} workers to {answers.n_questions:,} questions",
            f"  {self.diagnostics}",
        ]
        if self.hyper is not None:
            lines.append(f"  {self.hyper}; {self.n_uncovered:,} questions have the plain model's result")
        return "\n".join(lines)
