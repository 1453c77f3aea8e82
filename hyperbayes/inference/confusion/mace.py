"""MACE on the family's truth step: its table is built from each worker's competence and guesses.

Where questions differ in their number of choices, guesses are renormalised. They stay conjugate when broken
like a stick from the last choice down: the shares guess[c] / (guess[0] + ... + guess[c]) are independent
Betas.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.confusion.em import climb
from hyperbayes.inference.confusion.layout import Layout, by_slot, lay_out
from hyperbayes.inference.confusion.truth import LEAST, count_votes, draw_votes, expect, sweep
from hyperbayes.inference.confusion.walk import Walk
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import inline, kernel
from hyperbayes.inference.variates import draw_rows, new_key, uniform
from hyperbayes.models.mace import MACE, accuracy_function

_WARM_UP = 100
_WINDOW = 14.0  # of a slice step, on the logit scale


class Workers(NamedTuple):
    competence: Floats
    """(W,)"""
    guessing: Floats
    """(W, K)"""
    chance: Floats
    """(cells,) of guessing the cell's choice, among those its questions have."""
    table: Floats
    """(cells, width)"""
    answers: Floats
    """(cells,) how many each holds."""
    competence_prior: Floats
    """(W, 2) the Beta's parameters."""
    guess_prior: Floats
    """(K,)"""


class MaceEngine:
    def __init__(self, model: MACE, codes: Codes) -> None:
        self.codes, self.data, self.accuracy = codes, lay_out(codes), accuracy_function(codes)
        self.answers = np.bincount(self.data.cell, minlength=len(self.data.cell_choice)).astype(float)
        beta = [np.broadcast_to(value, codes.n_workers) for value in model.competence.values]
        self.competence_prior = np.maximum(np.stack(beta, axis=1), LEAST)
        self.guess_prior = np.maximum(model.guess_counts(codes.max_choices), LEAST)

    @staticmethod
    def handles(model: MACE) -> bool:
        return model.competence.family == "Beta"

    def workers(self) -> Workers:
        n, k, cells = self.codes.n_workers, self.codes.max_choices, len(self.answers)
        guesses = np.full((n, k), 1 / k), 1.0 / self.data.cell_listed
        return Workers(
            np.full(n, 0.5),
            *guesses,
            np.ones((cells, self.data.width)),
            self.answers,
            self.competence_prior,
            self.guess_prior,
        )

    def chain(self, rng: np.random.Generator) -> _Chain:
        return _Chain(self, rng)

    def mode(self, rng: np.random.Generator) -> Mode:
        """EM over each cell's known answers and guesses. The Beta, too, gets counts plus prior."""
        data, workers, k = self.data, self.workers(), self.data.width
        probabilities, counts = np.zeros((self.codes.n_questions, k)), np.zeros_like(workers.table)
        own = (np.arange(len(counts)), data.cell_choice)

        def step(split: Floats) -> tuple[Floats, float]:
            height = _maximise(data, workers, *split.reshape(2, -1))
            counts.fill(0.0)
            height += expect(data, workers.table, np.ones(k), counts, np.zeros(k), probabilities)
            competence = workers.competence.repeat(np.diff(data.cell_start))
            return with_guesses(counts[own] * np.minimum(competence / workers.table[own], 1.0)), height

        def with_guesses(known: Floats) -> Floats:
            return np.concatenate([known, np.maximum(self.answers - known, 0.0)])

        count_votes(data, counts, np.zeros(k))
        split, converged, iterations = climb(step, with_guesses(counts[own] * 0.75))
        step(split)
        values = {"competence": workers.competence, "guessing": workers.guessing}
        return Mode(
            {**values, "accuracy": self.accuracy(values)},
            by_slot(probabilities, self.codes, 1),
            converged,
            iterations,
        )


class _Chain(Walk):
    def __init__(self, engine: MaceEngine, rng: np.random.Generator) -> None:
        self.engine, self.workers = engine, engine.workers()
        super().__init__(
            engine.codes,
            engine.data,
            (engine.codes.n_answers + 50.0 * len(engine.answers) + 20.0 * self.workers.guessing.size, 0.0),
            _WARM_UP,
            rng,
        )
        self.state = draw_votes(self.data, rng)

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        guessing = np.empty((n, *self.workers.guessing.shape), np.float32)
        competence = np.empty(guessing.shape[:2], np.float32)
        _run(self.data, self.workers, self.state, sweeps, competence, guessing, summed, self.rng)
        draws: dict[str, Floats] = {"competence": competence, "guessing": guessing}
        return {**draws, "accuracy": self.engine.accuracy(draws)}


@kernel
def _stick_counts(data: Layout, prior: Floats, guessed: Floats) -> Floats:
    """(W, K, 2) counts plus prior of guessing choice c, and of passing over it for an earlier one."""
    k = len(prior)
    sticks = np.zeros((len(data.cell_start) - 1, k, 2))
    for w in range(len(sticks)):
        earlier = 0.0
        for cell in range(data.cell_start[w], data.cell_start[w + 1]):
            sticks[w, data.cell_choice[cell], 0] += guessed[cell]
            if data.cell_listed[cell] < k:  # these guesses never faced the later choices
                sticks[w, data.cell_listed[cell], 1] -= guessed[cell]
        for c in range(k):
            earlier += sticks[w, c, 1]
            sticks[w, c, 0] += prior[c]
            sticks[w, c, 1] = max(earlier, LEAST)
            earlier += sticks[w, c, 0]
    return sticks


@kernel
def _set_guesses(data: Layout, workers: Workers, sticks: Floats) -> None:
    """Fill in `guessing`, `chance` and `table` from the competences and each stick's two parts (W, K, 2)."""
    n, k = workers.guessing.shape
    up_to = np.empty(k)
    for w in range(n):
        left = 1.0
        for c in range(k - 1, -1, -1):
            whole, up_to[c] = sticks[w, c, 0] + sticks[w, c, 1], left
            workers.guessing[w, c] = left * sticks[w, c, 0] / whole if c else left
            left = max(left * sticks[w, c, 1] / whole, 1e-30)
        for cell in range(data.cell_start[w], data.cell_start[w + 1]):
            c = data.cell_choice[cell]
            workers.chance[cell] = max(workers.guessing[w, c] / up_to[data.cell_listed[cell] - 1], 1e-18)
            guess = max((1.0 - workers.competence[w]) * workers.chance[cell], 1e-18)
            for s in range(k):
                workers.table[cell, s] = guess
            workers.table[cell, c] += workers.competence[w]


@kernel
def _maximise(data: Layout, workers: Workers, known: Floats, guessed: Floats) -> float:
    """EM's M step. Returns Σ prior · log probability."""
    height = 0.0
    for w in range(len(workers.competence)):
        a, b = workers.competence_prior[w, 0], workers.competence_prior[w, 1]
        knew, did_not = a, b
        for cell in range(data.cell_start[w], data.cell_start[w + 1]):
            knew += known[cell]
            did_not += guessed[cell]
        workers.competence[w] = knew / (knew + did_not)
        height += a * log(knew / (knew + did_not)) + b * log(did_not / (knew + did_not))
    _set_guesses(data, workers, _stick_counts(data, workers.guess_prior, guessed))
    for w in range(len(workers.competence)):
        for c in range(len(workers.guess_prior)):
            height += workers.guess_prior[c] * log(workers.guessing[w, c])
    return height


@inline
def _log_density(u: float, a: float, b: float, right: Floats, chance: Floats, low: Any, high: Any) -> float:
    """Of a worker's logit competence. `b` includes the wrong answers, and whether one knew is summed out."""
    odds = exp(u)
    total, answers, cell = a * u, a + b, low
    while cell < high:
        total += right[cell] * log(odds + chance[cell])
        answers += right[cell]
        cell += np.uint64(1)
    return total - answers * log(1.0 + odds) if abs(u) < 34.0 else -np.inf


@kernel
def _update_workers(data: Layout, workers: Workers, state: Ints, rng: np.random.Generator) -> None:
    """Given the truths, update each competence, then which answers were guesses, then `guessing`."""
    right, guessed = np.zeros(len(workers.answers)), np.empty(len(workers.answers))
    for q in range(np.uint64(len(state))):
        for i in range(np.uint64(data.start[q]), np.uint64(data.start[q + 1])):
            right[data.cell[i]] += data.cell_choice[data.cell[i]] == state[q]
    key, used = new_key(rng), 0
    for w in range(len(workers.competence)):
        first, last = np.uint64(data.cell_start[w]), np.uint64(data.cell_start[w + 1])
        a, b = workers.competence_prior[w, 0], workers.competence_prior[w, 1]
        for cell in range(first, last):
            b += workers.answers[cell] - right[cell]
        u = min(log(workers.competence[w] / (1.0 - workers.competence[w])), 33.99)
        level = _log_density(u, a, b, right, workers.chance, first, last) + log(rng.random())
        low = u - _WINDOW * rng.random()
        high = low + _WINDOW
        for _ in range(100):
            new = low + (high - low) * rng.random()
            if _log_density(new, a, b, right, workers.chance, first, last) > level:
                u = new
                break
            low, high = (new, high) if new < u else (low, new)
        odds = exp(u)
        workers.competence[w] = odds / (1.0 + odds)
        for cell in range(first, last):
            knew, p = 0, odds / (odds + workers.chance[cell])
            for j in range(int(right[cell])):
                knew += uniform(key, used + j) < p
            guessed[cell] = workers.answers[cell] - knew
            used += int(right[cell])
    shape = _stick_counts(data, workers.guess_prior, guessed)
    sticks = np.empty(shape.shape)
    draw_rows(shape.reshape(shape.size), np.int64(2), sticks.reshape(shape.size), rng)
    _set_guesses(data, workers, sticks)


@kernel
def _run(
    data: Layout,
    workers: Workers,
    state: Ints,
    sweeps: int,
    competence: Floats,
    guessing: Floats,
    summed: Floats,
    rng: np.random.Generator,
) -> None:
    unused = workers.guess_prior  # for the counts of a collapsed sweep
    for i in range(len(guessing)):
        for _ in range(sweeps):
            _update_workers(data, workers, state, rng)
            sweep(data, state, workers.table, None, unused, unused, 1.0, summed, rng)
        for w in range(guessing.shape[1]):
            competence[i, w] = min(workers.competence[w], 1.0 - 2.0**-24)  # the last float32 below one
            for c in range(guessing.shape[2]):
                guessing[i, w, c] = max(workers.guessing[w, c], 1e-37)
