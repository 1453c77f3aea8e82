"""The family's truth step: weigh each question's states by its answers, then average over them or draw one.

Weights are products of a table's entries, so most questions need no exp or log.
"""

from __future__ import annotations

import numpy as np

from hyperbayes.codes import Floats, Ints
from hyperbayes.inference.confusion.layout import Layout
from hyperbayes.inference.confusion.variates import new_key, uniform
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import inline, kernel

LEAST = 1e-9
"""The least prior count. With it, no probability in a table falls below 1e-18."""
_RUN = np.uint64(16)  # so this many answers can be multiplied with no underflow
_FEW = 8  # up to this many states are weighed two at a time, in registers
_ZERO, _ONE, _TWO = np.uint64(0), np.uint64(1), np.uint64(2)


@inline
def _multiply(
    data: Layout, q: int, low: int, high: int, table: Floats, totals: Floats | None, own: int, weight: Floats
) -> None:
    """Multiply `weight` by the chances of the answers `low:high` under each state.

    Without `totals` the chances are the table's entries. With it both hold counts, and the chance is their
    ratio once this question's answers, now counted under the state `own`, are left out.
    """
    first, last = np.uint64(data.first[q]), np.uint64(data.last[q])
    if last - first <= _FEW and (totals is None or not data.repeated[q]):
        s = first
        while s < last:
            t = min(s + _ONE, last - _ONE)
            own_s, own_t = np.float64(s == own), np.float64(t == own)
            top_s = top_t = bottom_s = bottom_t = 1.0
            i = low
            while i < high:
                top_s *= table[data.cell[i], s] - own_s if totals is not None else table[data.cell[i], s]
                top_t *= table[data.cell[i], t] - own_t if totals is not None else table[data.cell[i], t]
                if totals is not None:
                    bottom_s *= totals[data.worker[i], s] - own_s
                    bottom_t *= totals[data.worker[i], t] - own_t
                i += _ONE
            weight[s], weight[t] = weight[s] * (top_s / bottom_s), weight[t] * (top_t / bottom_t)
            s += _TWO
        return
    for i in range(low, high):
        cell, worker = data.cell[i], data.worker[i]
        if totals is None:
            for s in range(first, last):
                weight[s] *= table[cell, s]
        else:
            same_cell = same_worker = (
                0.0  # a worker's earlier answers to this question count towards the next
            )
            j = np.uint64(i)
            while j > data.start[q] and data.worker[j - _ONE] == worker:
                j -= _ONE
                same_worker += 1.0
                same_cell += data.cell[j] == cell
            kept = weight[own] * (table[cell, own] - (1.0 + same_cell))
            kept /= totals[worker, own] - (1.0 + same_worker)
            for s in range(first, last):
                weight[s] *= (table[cell, s] + same_cell) / (totals[worker, s] + same_worker)
            weight[own] = kept


@inline
def _weigh(
    data: Layout, q: int, table: Floats, totals: Floats | None, own: int, weight: Floats, logs: Floats
) -> tuple[float, float]:
    """Turn prior weights into posterior ones. Returns their sum, and the log of a factor taken out of them."""
    first, last = np.uint64(data.first[q]), np.uint64(data.last[q])
    low, end = np.uint64(data.start[q]), np.uint64(data.start[q + 1])
    long = end - low > _RUN
    if long:
        for s in range(first, last):
            logs[s] = 0.0
    while low < end:
        _multiply(data, q, low, min(low + _RUN, end), table, totals, own, weight)
        low += _RUN
        if long:
            for s in range(first, last):
                logs[s] += log(weight[s])
                weight[s] = 1.0
    top = 0.0
    if long:
        top = -np.inf
        for s in range(first, last):
            top = max(top, logs[s])
        for s in range(first, last):
            weight[s] = exp(logs[s] - top)
    total, s = 0.0, first
    while s < last:
        total += weight[s]
        s += _ONE
    return total, top


@inline
def _add_answers(data: Layout, q: int, weight: Floats, counts: Floats) -> None:
    """Add `weight` to the row of each of the question's answers."""
    first, last = np.uint64(data.first[q]), np.uint64(data.last[q])
    low, high = np.uint64(data.start[q]), np.uint64(data.start[q + 1])
    if last - first <= _FEW:
        for s in range(first, last):
            share, i = weight[s], low
            while i < high:
                counts[data.cell[i], s] += share
                i += _ONE
    else:
        for i in range(low, high):
            cell = data.cell[i]
            for s in range(first, last):
                counts[cell, s] += weight[s]


@kernel
def expect(data: Layout, table: Floats, prior: Floats, counts: Floats, sizes: Floats, out: Floats) -> float:
    """EM's E step. Returns the log likelihood.

    Writes each state's probability to `out`, and adds it to `sizes` (states,) and `counts` (cells, states).
    """
    weight, logs = np.empty(len(prior)), np.empty(len(prior))
    log_likelihood, product = 0.0, 1.0
    for q in range(np.uint64(len(data.first))):
        first, last = np.uint64(data.first[q]), np.uint64(data.last[q])
        for s in range(first, last):
            weight[s] = prior[s]
        total, top = _weigh(data, q, table, None, _ZERO, weight, logs)
        log_likelihood += top
        if total < 1e-100 or not 1e-100 < product < 1e100:
            log_likelihood += log(product) + log(total)
            product = 1.0
        else:
            product *= total
        for s in range(first, last):
            weight[s] /= total
            sizes[s] += weight[s]
            out[data.offset[q] + s] = weight[s]
        _add_answers(data, q, weight, counts)
    return log_likelihood + log(product)


@kernel
def count_votes(data: Layout, counts: Floats, sizes: Floats) -> None:
    """As `expect`, with vote shares for probabilities: where EM starts."""
    weight = np.empty(len(sizes))
    for q in range(np.uint64(len(data.first))):
        total = _votes(data, q, weight)
        for s in range(data.first[q], data.last[q]):
            weight[s] /= total
            sizes[s] += weight[s]
        _add_answers(data, q, weight, counts)


@kernel
def draw_votes(data: Layout, n_states: int, rng: np.random.Generator) -> Ints:
    """(Q,) states drawn from vote shares: where a chain starts."""
    weight, state = np.empty(n_states), np.empty(len(data.first), np.uint32)
    for q in range(np.uint64(len(state))):
        state[q] = _locate(weight, data.first[q], data.last[q], rng.random() * _votes(data, q, weight))
    return state


@inline
def _votes(data: Layout, q: int, weight: Floats) -> float:
    for s in range(len(weight)):
        weight[s] = 1e-12  # decides where gold rules out every answer, or there is none
    for i in range(data.start[q], data.start[q + 1]):
        for m in range(data.subtypes):
            weight[data.cell_choice[data.cell[i]] * data.subtypes + m] += 1.0
    total = 0.0
    for s in range(data.first[q], data.last[q]):
        total += weight[s]
    return total


@inline
def _locate(weight: Floats, first: int, last: int, point: float) -> np.uint64:
    """The state at `point`, with the weights laid end to end."""
    s, end = np.uint64(first), np.uint64(last) - _ONE
    while s < end and point >= weight[s]:
        point -= weight[s]
        s += _ONE
    return s


@kernel
def sweep(
    data: Layout,
    state: Ints,
    table: Floats,
    totals: Floats | None,
    sizes: Floats,
    class_prior: Floats,
    subtype_prior: float,
    out: Floats,
    rng: np.random.Generator,
) -> None:
    """Update every question's state, and add each state's conditional probability to `out`.

    With `totals`, the rows and prevalence are integrated out: `table` (cells, states) and `totals` (W, states)
    hold counts plus prior, `sizes` (states,) counts questions, and all three follow the moves. Without it,
    `table` holds probabilities and the truth is uniform.

    The weights lie around a circle, and the new state is about half a turn from a random point of the old one.
    Any turn keeps the distribution, and this one changes state up to twice as often as a fresh draw would.
    """
    weight, logs = np.empty(len(sizes)), np.empty(len(sizes))
    key, turn = new_key(rng), 0.35 + 0.3 * rng.random()
    for q in range(np.uint64(len(state))):
        first, last, own = np.uint64(data.first[q]), np.uint64(data.last[q]), np.uint64(state[q])
        if totals is not None and data.subtypes > 1:
            _subtype_weights(sizes, own, data.subtypes, class_prior, subtype_prior, weight)
        else:
            s = first
            while s < last:
                weight[s] = 1.0 if totals is None else sizes[s] + class_prior[s] - np.float64(s == own)
                s += _ONE
        total, _ = _weigh(data, q, table, totals, own, weight, logs)
        point, s = uniform(key, q) * weight[own] + turn * total, first
        while s < last:
            out[data.offset[q] + s] += weight[s] / total
            point += weight[s] if s < own else 0.0
            s += _ONE
        new = _locate(weight, first, last, point - total if point >= total else point)
        state[q] = new
        if totals is not None and new != own:
            sizes[own] -= 1.0
            sizes[new] += 1.0
            for i in range(np.uint64(data.start[q]), np.uint64(data.start[q + 1])):
                table[data.cell[i], own] -= 1.0
                table[data.cell[i], new] += 1.0
                totals[data.worker[i], own] -= 1.0
                totals[data.worker[i], new] += 1.0


@inline
def _subtype_weights(
    sizes: Floats, own: int, subtypes: int, class_prior: Floats, subtype_prior: float, weight: Floats
) -> None:
    """P(class) P(subtype | class), up to a constant, given the other questions' states."""
    for k in range(len(class_prior)):
        size = 0.0
        for s in range(k * subtypes, (k + 1) * subtypes):
            weight[s] = sizes[s] - np.float64(s == own)
            size += weight[s]
        scale = (size + class_prior[k]) / (size + subtypes * subtype_prior)
        for s in range(k * subtypes, (k + 1) * subtypes):
            weight[s] = (weight[s] + subtype_prior) * scale
