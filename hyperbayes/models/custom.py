"""A user's own model, written in PyMC."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.models.base import Draw, GenerativeModel
from hyperbayes.models.covariates import covariate_tables
from hyperbayes.models.maths import Maths
from hyperbayes.models.skill import SkillModel, log_others

if TYPE_CHECKING:
    from hyperbayes.models.equation import Equation


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Custom(GenerativeModel):
    """Your own PyMC model, with the same fit, tables, plots, checks and comparison as the others.

    You state the priors and how likely an answer is given the truth. The truths are summed out for you, and
    the fit is by NUTS or `pm.find_MAP`.

    Parameters
    ----------
    function
        Called as `function(rows)` inside a `pm.Model` that has the dims worker, question, truth and choice.
        `rows` holds vectors with an entry for each answer: `rows.worker` and `rows.question` index variables
        with those dims, and there are `rows.n_choices` and each covariate. The function returns either each
        answer's probability of being right, in which case wrong choices share the rest equally, or each
        answer's (truth, choice) matrix of probabilities. Truths are uniform, unless it declares `prevalence`
        with the dim choice.
    covariates
        A table, or a list of tables, with a column or index named question, worker or both. Rows are matched
        to answers by those ids. A text or categorical column becomes a dim, which its vector indexes.
    dims
        The labels along any further dims, as `coords` in `pm.Model`.

    Examples
    --------
    >>> import hyperbayes as hb, pymc as pm
    >>> def rasch(rows):
    ...     ability = pm.Normal("ability", 1, 1, dims="worker")
    ...     difficulty = pm.Normal("difficulty", 0, 1, dims="question")
    ...     return pm.math.sigmoid(ability[rows.worker] - difficulty[rows.question])
    >>> hb.Custom(rasch).for_answers(hb.simulate.layout())
    rasch(
        ability=Normal(1, 1),
        difficulty=Normal(0, 1),
    )
    """

    function: Callable[[Any], Any] = field(kw_only=False)
    covariates: Any = ()
    dims: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ValueError(
                "hb.Custom takes a function that declares the variables and returns each answer's "
                f"probability of being right; got {type(self.function).__name__}. See help(hb.Custom)."
            )
        object.__setattr__(self, "covariates", covariate_tables(self.covariates))

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "Custom")

    @property
    def takes_hyper_questions(self) -> bool:  # type: ignore[override]
        """A hyper question has no covariates."""
        return not any("question" in table.index.names for table in self.covariates)

    def describe(self) -> dict[str, str]:
        names = [name for table in self.covariates for name in table.columns]
        return {"covariates": repr(names)} if names else {}

    def for_answers(self, answers: Answers) -> Any:
        from hyperbayes.models.equation import Equation

        equation = Equation(self.function, self.covariates, self.dims, answers)
        kind = _ByMatrix if equation.gives_matrices else _BySkill
        return kind(self.function, covariates=self.covariates, dims=self.dims, equation=equation)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _Traced(Custom):
    """A custom model that has met its answers."""

    equation: Equation

    def for_answers(self, answers: Answers) -> Any:
        return self if answers is self.equation.answers else super().for_answers(answers)

    def describe(self) -> dict[str, str]:
        return self.equation.describe()

    def variables(self, codes: Codes) -> dict[str, tuple[str, ...]]:
        return dict(self.equation.dims)

    def coords(self, answers: Answers) -> dict[str, Any]:
        return {**self.equation.coords, **super().coords(answers)}

    def declare(self, codes: Codes) -> dict[str, Any]:
        return self.equation.declare()

    def prior_draw(self, answers: Answers, rng: np.random.Generator) -> dict[str, Floats]:
        return self.for_answers(answers).equation.draw(rng)

    def population_draw(self, answers: Answers, draw: Draw, rng: np.random.Generator) -> dict[str, Floats]:
        return self.for_answers(answers).equation.draw(rng, draw)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _BySkill(_Traced, SkillModel):  # type: ignore[override]
    def log_right_and_wrong(
        self, xp: Maths, draw: Draw, question: Ints, worker: Ints, log_k: Floats
    ) -> tuple[Any, Any]:
        rows = np.broadcast_arrays(question, worker, np.exp(log_k).round())
        right, wrong = self.equation.logs(xp, draw, *(row.ravel() for row in rows))
        return right.reshape(rows[0].shape), wrong.reshape(rows[0].shape) - log_others(log_k)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _ByMatrix(_Traced):
    needs_shared_classes: ClassVar[bool] = True

    def check(self, codes: Codes) -> None:
        if not codes.shared:
            raise ValueError(
                f"{self.name} has matrices or a prevalence, which need classes that all questions share. "
                "Here the choices differ by question, as those of hyper questions always do. Return each "
                "answer's probability of being right, and declare no prevalence."
            )

    def log_answer(
        self, xp: Maths, draw: Draw, codes: Codes, question: Ints, worker: Ints, choice: Any, state: Any
    ) -> Any:
        rows = np.broadcast_arrays(question, worker, codes.n_listed[question])
        (table,) = self.equation.logs(xp, draw, *(row.ravel() for row in rows))
        return table[np.arange(rows[0].size).reshape(rows[0].shape), state, choice]

    def log_state_prior(self, xp: Maths, draw: Draw, codes: Codes) -> Any:
        if self.equation.has_prevalence:
            return xp.log(draw["prevalence"])[None, :]
        return super().log_state_prior(xp, draw, codes)
