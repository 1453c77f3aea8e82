"""Crowds whose truth is known: the hyper-question paper's, and draws from any model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from hyperbayes.answers import Answers, as_answers
from hyperbayes.codes import Codes, Ints
from hyperbayes.datasets import Dataset
from hyperbayes.models.base import GenerativeModel
from hyperbayes.models.one_coin import OneCoin

__all__ = ["few_experts", "from_model", "layout"]


def few_experts(
    n_experts: int = 2,
    expert_accuracy: float = 0.8,
    *,
    n_workers: int = 20,
    n_questions: int = 20,
    n_choices: int = 5,
    seed: int | None = 0,
) -> Dataset:
    """The hyper-question paper's synthetic quiz: a few experts, and everyone else answering at random.

    `parameters` has each worker's `accuracy` and whether they are an `expert`.

    >>> quiz = few_experts(n_experts=2, seed=0)
    >>> quiz.answers.n_answers, int(quiz.parameters["expert"].sum())
    (400, 2)
    """
    design = layout(n_workers=n_workers, n_questions=n_questions, n_choices=n_choices, shared=False)
    if not (isinstance(n_experts, Integral) and 0 <= n_experts <= n_workers):
        raise ValueError(f"n_experts must be a whole number from 0 to n_workers={n_workers}; got {n_experts!r}.")
    if not 0 <= expert_accuracy <= 1:
        raise ValueError(f"expert_accuracy must lie between 0 and 1; got {expert_accuracy!r}.")
    rng = np.random.default_rng(seed)
    expert = rng.permutation(n_workers) < n_experts
    with np.errstate(divide="ignore"):
        quiz = _draw(OneCoin(), design, {"ability": np.where(expert, expert_accuracy, 1 / n_choices)}, rng)
    parameters = {
        "accuracy": quiz.parameters["accuracy"],
        "expert": pd.Series(expert, design.workers, name="expert"),
    }
    return replace(quiz, name="few experts", parameters=parameters)


def from_model(
    model: GenerativeModel,
    like: Any = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    seed: int | None = 0,
    **shape: Any,
) -> Dataset:
    """Draw parameters from a model's priors, then truths and answers from its likelihood.

    Parameters
    ----------
    like
        Answers whose questions, workers, choices and pattern of who answered what are to be kept.
    parameters
        Values to use in place of prior draws, by variable name. A number stands for all workers or questions.
    shape
        Without `like`, the arguments of `layout`.

    The result's `parameters` has the generating values and each worker's `accuracy`.

    >>> import hyperbayes as hb
    >>> crowd = from_model(hb.OneCoin(), parameters={"ability": 0.8}, n_questions=50, redundancy=3)
    >>> crowd.answers.n_answers, float(crowd.parameters["accuracy"].mean().round(3))
    (150, 0.8)
    """
    if not isinstance(model, GenerativeModel):
        raise ValueError(f"Simulation needs a model with a likelihood, such as hb.GLAD(); got {model!r}.")
    if like is not None and shape:
        raise ValueError(f"Give either like= or {', '.join(shape)}, not both.")
    rng = np.random.default_rng(seed)
    design = layout(seed=int(rng.integers(2**32)), **shape) if like is None else as_answers(like)
    model = model.for_answers(design)
    model.check(design.codes)
    draw = model.prior_draw(design, rng)
    for name, value in (parameters or {}).items():
        if name not in draw:
            raise ValueError(f"{model.name} has no variable {name!r}. It has {', '.join(draw)}.")
        draw[name] = np.broadcast_to(np.asarray(value, dtype=float), np.shape(draw[name]))
    return _draw(model, design, draw, rng)


def layout(
    *,
    n_workers: int = 20,
    n_questions: int = 100,
    n_choices: int = 4,
    redundancy: int | None = None,
    shared: bool = True,
    seed: int | None = 0,
) -> Answers:
    """Who answers what, with every answer still the first choice.

    Each question goes to `redundancy` workers picked at random, or to all of them.
    """
    redundancy = n_workers if redundancy is None else redundancy
    sizes = {
        "n_workers": n_workers,
        "n_questions": n_questions,
        "n_choices": n_choices,
        "redundancy": redundancy,
    }
    for name, size in sizes.items():
        least = 2 if name == "n_choices" else 1
        if not (isinstance(size, Integral) and size >= least):
            raise ValueError(f"{name} must be a whole number from {least} up; got {size!r}.")
    if redundancy > n_workers:
        raise ValueError(f"redundancy={redundancy} needs at least that many workers; n_workers is {n_workers}.")
    worker = _assign(n_questions, n_workers, redundancy, np.random.default_rng(seed)).ravel()
    question = np.repeat(np.arange(n_questions), redundancy)
    codes = Codes.listed(
        question,
        worker,
        np.zeros_like(worker),
        np.full(n_questions, n_choices),
        n_workers=n_workers,
        shared=shared,
    )
    labels = pd.Index(list(ascii_uppercase[:n_choices])) if n_choices <= 26 else _names("c", n_choices)
    return Answers(codes, _names("q", n_questions), _names("w", n_workers), labels, codes.slot_choice)


def _assign(n_questions: int, n_workers: int, redundancy: int, rng: np.random.Generator) -> Ints:
    """(Q, redundancy) distinct workers in order, in memory that follows the answers."""
    if 4 * redundancy >= n_workers:
        everyone = np.tile(np.arange(n_workers), (n_questions, 1))
        return np.sort(rng.permuted(everyone, axis=1)[:, :redundancy], axis=1)
    chosen = np.sort(rng.integers(n_workers, size=(n_questions, redundancy)), axis=1)
    while (repeated := chosen[:, 1:] == chosen[:, :-1]).any():
        chosen[:, 1:][repeated] = rng.integers(n_workers, size=repeated.sum())
        chosen.sort(axis=1)
    return chosen


def _names(prefix: str, n: int) -> pd.Index:
    return prefix + pd.RangeIndex(1, n + 1).astype(str).str.zfill(len(str(n)))


def _draw(model: GenerativeModel, design: Answers, draw: Mapping[str, Any], rng: np.random.Generator) -> Dataset:
    codes = design.codes
    state = model.simulate_states(draw, codes, rng)
    choice = model.simulate_answers(draw, codes, state, rng)
    in_order = np.lexsort((choice, codes.worker, codes.question))  # moves only a worker's repeated answers
    answers = replace(design, codes=replace(codes, choice=choice[in_order]), gold=None, set_aside={}, notes=())
    true_slot = codes.slot_start[:-1] + model.simulate_truths(draw, codes, state, rng)
    truth = pd.Series(design.labels.take(design.slot_label[true_slot]), index=design.questions, name="truth")
    indexes: dict[tuple[str, ...], pd.Index] = {("worker",): design.workers, ("question",): design.questions}
    dims = {**model.variables(codes), "accuracy": ("worker",)}
    parameters = {
        name: pd.Series(value, indexes[dims[name]], name=name) if dims.get(name) in indexes else value
        for name, value in {**draw, "accuracy": model.accuracy(draw, codes)}.items()
    }
    return Dataset(f"simulated {model.name}", answers, truth, "Simulated by hyperbayes.", parameters)
