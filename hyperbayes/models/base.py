"""What every model is: a frozen value that holds priors, and a story of how answers arise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hyperbayes.answers import Answers, as_answers
from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.display import as_html
from hyperbayes.models.maths import NUMPY, Maths
from hyperbayes.priors import Prior, Support

if TYPE_CHECKING:
    import pymc as pm

Draw = Mapping[str, Any]
"""One value of each of a model's variables, by name: NumPy arrays or PyTensor variables."""

_BLOCK = 1 << 21  # the most (answer, choice) pairs to hold at once while simulating


def prior_field(default: Prior | None, dims: tuple[str, ...] = (), support: Support = "real") -> Any:
    """A model's field that holds the prior of the variable with the same name."""
    return field(default=default, metadata={"dims": dims, "support": support})


@dataclass(frozen=True, repr=False, kw_only=True)
class Model:
    """A way to get from answers to truths: what `hb.fit` takes."""

    needs_shared_classes: ClassVar[bool] = False
    takes_hyper_questions: ClassVar[bool] = False

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        valid = [f.name for f in fields(cls)]
        if unknown := [name for name in keywords if name not in valid]:
            guess = get_close_matches(unknown[0], valid, 1)
            raise ValueError(
                f"{cls.__name__} has no prior or option {unknown[0]!r}. "
                + (f"Did you mean {guess[0]!r}? " if guess else "")
                + f"It takes {', '.join(valid) or 'none'}."
            )
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for f in self._prior_fields():
            if (given := getattr(self, f.name)) is not None or f.default is not None:
                object.__setattr__(self, f.name, Prior.of(given, f.name, f.metadata["support"]))

    def _prior_fields(self) -> list[Field[Any]]:
        return [f for f in fields(self) if "support" in f.metadata]

    @property
    def name(self) -> str:
        return type(self).__name__

    def describe(self) -> dict[str, str]:
        """Every prior and option in force, as text."""
        return {f.name: repr(getattr(self, f.name)) for f in fields(self)}

    def __repr__(self) -> str:
        lines = "".join(f"\n    {name}={text}," for name, text in self.describe().items())
        return f"{self.name}({lines}\n)" if lines else f"{self.name}()"

    def _repr_html_(self) -> str:
        return as_html(self.name, "", self.describe().items())

    def for_answers(self, answers: Answers) -> Self:
        """The model with anything that it holds under the user's ids lined up with these answers."""
        return self

    def check(self, codes: Codes) -> None:
        """Refuse data that the model cannot describe."""
        if self.needs_shared_classes and not codes.shared:
            raise ValueError(
                f"{self.name} needs classes that all questions share, and here the choices differ by question. "
                "Use hb.OneCoin(), Dawid-Skene's one-parameter form, or read the answers with choices='shared' "
                "if a label does mean the same in every question."
            )

    def variables(self, codes: Codes) -> dict[str, tuple[str, ...]]:
        """The dims of each variable in a draw, besides `accuracy`, which every fit adds."""
        return {f.name: f.metadata["dims"] for f in self._prior_fields()}

    def derived(self, codes: Codes, values: Draw) -> dict[str, tuple[tuple[str, ...], Floats]]:
        """Dims and values of further variables to report. `values` may have leading (chain, draw) axes."""
        return {}

    def coords(self, answers: Answers) -> dict[str, Any]:
        """The values along each dim. `option` runs over every (question, choice), as `fit.probabilities` does."""
        return {
            "worker": answers.workers,
            "question": answers.questions,
            "truth": answers.labels,
            "choice": answers.labels,
            "option": np.arange(answers.codes.n_slots),
        }

    def question_columns(self, answers: Answers, means: Draw, probabilities: Floats) -> dict[str, Any]:
        """Columns of `fit.questions` that are no variable's summary, such as the most tempting wrong answer."""
        return {}


@dataclass(frozen=True, repr=False, kw_only=True)
class GenerativeModel(Model):
    """A model with a likelihood.

    Each question has a hidden *state*: its true choice, or that and a subtype. State s means the choice
    `s // subtypes`. Given the states and a draw of the variables, answers are independent. A subclass
    states `log_answer`, and the PyMC model, the truth's posterior and simulation all follow from it.
    """

    @property
    def states_per_choice(self) -> int:
        return 1

    def log_answer(
        self, xp: Maths, draw: Draw, codes: Codes, question: Ints, worker: Ints, choice: Any, state: Any
    ) -> Any:
        """log P(`worker` gives `choice` to `question` | its `state`), broadcast over the four integer arrays.

        `choice` and `state` can run past a question's own choices, up to `codes.max_choices`. The result is
        ignored there, but must not be NaN or an indexing error.
        """
        raise NotImplementedError

    def log_state_prior(self, xp: Maths, draw: Draw, codes: Codes) -> Any:
        """log P(state), broadcastable to (Q, states). Uniform unless a subclass says otherwise.

        A uniform prior is spread over the choices that gold allows, so a gold question adds no constant.
        """
        with np.errstate(divide="ignore"):
            listed = np.log(codes.question_sum(codes.allowed.astype(float)))
        return -np.logaddexp(listed, codes.log_unlisted)[:, None]

    def declare(self, codes: Codes) -> dict[str, Any]:
        """Add the variables to the open `pm.Model` and return them by name."""
        return {name: getattr(self, name).declare(name, dims) for name, dims in self.variables(codes).items()}

    def prior_draw(self, answers: Answers, rng: np.random.Generator) -> dict[str, Floats]:
        """One draw of the variables from their priors."""
        coords = self.coords(answers)
        return {
            name: getattr(self, name).draw(tuple(len(coords[d]) for d in dims), rng)
            for name, dims in self.variables(answers.codes).items()
        }

    def population_draw(self, answers: Answers, draw: Draw, rng: np.random.Generator) -> dict[str, Floats]:
        """Fresh values for the workers and questions of `answers`, given the population's variables in `draw`.

        A model that learns its population overrides this.
        """
        return self.prior_draw(answers, rng)

    def relabel(self, values: Draw) -> dict[str, Floats]:
        """Put interchangeable parts, such as subtypes, in one order. `values` may have leading axes."""
        return dict(values)

    def build(self, answers: Any, gold: Any = None) -> pm.Model:
        """The PyMC model of these answers, with the true answers summed out.

        Its observed variable `answer` holds each answer's position among its question's choices, in the order
        of `answers.to_frame()`. `gold` maps questions to known truths.
        """
        from hyperbayes.models.graph import build_graph

        answers = as_answers(answers)
        model = self.for_answers(answers)
        return build_graph(model, with_gold(answers, gold), model.coords(answers))

    def possible_states(self, codes: Codes) -> np.ndarray:
        """(Q, states) False for a state that gold or the question's number of choices rules out."""
        return np.repeat(codes.padded(codes.allowed, False), self.states_per_choice, axis=1)

    def log_answer_by_state(self, xp: Maths, draw: Draw, codes: Codes, choice: Any) -> Any:
        """(N, states) the log probability of each given `choice` (N,) under each state of its question."""
        state = np.arange(codes.max_choices * self.states_per_choice)[None, :]
        return self.log_answer(xp, draw, codes, codes.question[:, None], codes.worker[:, None], choice[:, None], state)

    def log_joint(self, xp: Maths, draw: Draw, codes: Codes, choice: Any) -> Any:
        """(Q, states) log P(state, the question's answers), -inf for an impossible state."""
        by_state = self.log_answer_by_state(xp, draw, codes, choice)
        joint = xp.sum_rows(by_state, codes.question, codes.n_questions) + self.log_state_prior(xp, draw, codes)
        return xp.where(self.possible_states(codes), joint, -np.inf)

    def log_likelihood(self, xp: Maths, draw: Draw, codes: Codes, choice: Any) -> Any:
        """(Q,) log P(the question's answers), with its state summed out."""
        return xp.logsumexp(self.log_joint(xp, draw, codes, choice), axis=1)

    def truth_probabilities(self, draw: Draw, codes: Codes) -> Floats:
        """(slots,) P(truth | answers, draw)."""
        joint = self.log_joint(NUMPY, draw, codes, codes.choice)
        by_state = np.exp(joint - NUMPY.logsumexp(joint, axis=1, keepdims=True))
        by_choice = by_state.reshape(codes.n_questions, -1, self.states_per_choice).sum(axis=2)
        return by_choice[codes.slot_question, codes.slot_choice]

    def accuracy(self, draw: Draw, codes: Codes) -> Floats:
        """(W,) the share of their questions that workers are expected to get right; NaN with no answers."""
        state = np.arange(codes.max_choices * self.states_per_choice)[None, :]
        question, worker = codes.question[:, None], codes.worker[:, None]
        right = np.exp(self.log_answer(NUMPY, draw, codes, question, worker, state // self.states_per_choice, state))
        return codes.worker_mean((right * self._state_prior(draw, codes)[codes.question]).sum(axis=1))

    def simulate_states(self, draw: Draw, codes: Codes, rng: np.random.Generator) -> Ints:
        """(Q,) states drawn from their prior, within what gold allows."""
        return pick(self._state_prior(draw, codes), rng)

    def simulate_truths(self, draw: Draw, codes: Codes, state: Ints, rng: np.random.Generator) -> Ints:
        """(Q,) the true choices, given the questions' `state` (Q,)."""
        return state // self.states_per_choice

    def simulate_answers(self, draw: Draw, codes: Codes, state: Ints, rng: np.random.Generator) -> Ints:
        """(N,) a new choice for each (question, worker) of `codes`, given the questions' `state` (Q,)."""
        choice = np.arange(codes.max_choices)[None, :]
        drawn = np.empty(codes.n_answers, dtype=np.int32)
        step = max(1, _BLOCK // codes.max_choices)
        for start in range(0, codes.n_answers, step):
            rows = slice(start, start + step)
            question, worker = codes.question[rows, None], codes.worker[rows, None]
            log_p = self.log_answer(NUMPY, draw, codes, question, worker, choice, state[question])
            drawn[rows] = pick(np.where(choice < codes.n_listed[question], np.exp(log_p), 0.0), rng)
        return drawn

    def _state_prior(self, draw: Draw, codes: Codes) -> Floats:
        log_prior = np.where(self.possible_states(codes), self.log_state_prior(NUMPY, draw, codes), -np.inf)
        return np.exp(log_prior - NUMPY.logsumexp(log_prior, axis=1, keepdims=True))


def with_gold(answers: Answers, gold: Any) -> Codes:
    """The answers' codes with `gold` held fixed, or else the gold that came with the answers."""
    gold = answers.gold if gold is None else gold
    if gold is None or len(gold) == 0:
        return answers.codes
    return answers.codes.with_gold(answers.encode_truth(gold))


def pick(weights: Floats, rng: np.random.Generator) -> Ints:
    """(n, K) weights -> (n,) one column drawn for each row."""
    total = np.cumsum(weights, axis=1)
    return (total <= rng.random((len(total), 1)) * total[:, -1:]).sum(axis=1)
