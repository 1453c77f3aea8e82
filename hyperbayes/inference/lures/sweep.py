"""Whole sweeps of the sampler, and what is recorded after them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference.jit import kernel
from hyperbayes.inference.lures.layout import ALPHA, SHARE, Layout, State
from hyperbayes.inference.lures.population import draw_question_population, draw_workers
from hyperbayes.inference.lures.questions import (
    draw_informed,
    draw_lures,
    draw_sources,
    jump,
    merge,
    misleading,
    weigh,
)
from hyperbayes.inference.lures.workers import walk


class Record(NamedTuple):
    """(n, ...) float32 draws. All but the last are named as in `State`."""

    ability: Floats
    carelessness: Floats
    habit: Floats
    difficulty: Floats
    lure: Floats
    usual: Floats
    scalars: Floats
    accuracy: Floats


@kernel
def run(
    data: Layout,
    state: State,
    sweeps: int,
    held: bool,
    record: Record,
    truths: Floats,
    rng: np.random.Generator,
) -> None:
    """Fill `record` with a draw every `sweeps`, an even number, and add each one's probabilities to `truths`."""
    for row in range(len(record.scalars)):
        for sweep in range(sweeps):
            merged = sweep % 2 == 1
            if merged:
                merge(data, state)
            weigh(data, state, merged, np.bool_(True))
            if merged:
                walk(data, state, rng)
            draw_informed(data, state, rng)
            if not merged:
                merge(data, state)
                jump(data, state, rng)
            misled = draw_sources(data, state, rng)
            draw_question_population(data, state, misled, held, rng)
            draw_lures(data, state, rng)
            draw_workers(data, state, misled, held, rng)
        weigh(data, state, np.bool_(False), np.bool_(False))
        _summarise(data, state, record.accuracy[row], truths)
        for i in range(len(record) - 1):
            values, kept = state[:7][i], record[i]
            for j in range(len(values)):
                kept[row, j] = values[j]


@kernel
def _summarise(data: Layout, state: State, accuracy: Floats, truths: Floats) -> None:
    """The model's `accuracy` and `truth_probabilities`, from a `weight` that ignores gold."""
    lure, weight, n_groups = state.lure, state.weight, len(data.even)
    epsilon = misleading(data.priors, state.scalars[SHARE], state.scalars[ALPHA])
    right = np.zeros(len(accuracy))
    for q in range(len(state.difficulty)):
        low, high, misled = data.slot_start[q], data.slot_start[q + 1], epsilon * state.difficulty[q]
        total = joint = informed = lured = 0.0
        for s in range(low, high):
            total += weight[s]
        for s in range(low, high):
            weight[s] = ((1.0 - misled) * weight[s] / total + misled * lure[s] + 1e-300) * data.allowed[s]
            joint += weight[s]
        for s in range(low, high):
            truths[s] += weight[s] / joint
            usual = state.usual[data.slot_group[s]]
            weight[s] = usual + misled * (lure[s] - usual)  # now the truth's prior
            informed += usual * (1.0 - misled + misled * lure[s])
            lured += weight[s] * lure[s]
        for i in range(data.answer_start[q], data.answer_start[q + 1]):
            w, by_chance = data.worker[i], 1.0 / (high - low)
            if data.has_classes:
                by_chance, first = 0.0, np.uint64(w * n_groups)
                for c in range(np.uint64(n_groups)):
                    by_chance += state.habit[first + c] * weight[low + c]
            careful = informed + (1.0 - state.ability[w]) * state.difficulty[q] * (lured - informed)
            right[w] += careful + state.carelessness[w] * (by_chance - careful)
    for w in range(len(right)):
        accuracy[w] = right[w] / (data.cell_start[(w + 1) * n_groups] - data.cell_start[w * n_groups])
