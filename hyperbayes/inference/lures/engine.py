"""Chains and the mode for `Crowd` and `Expertise`."""

from __future__ import annotations

from collections.abc import Iterator
from threading import Lock
from typing import Any

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Batch, Mode
from hyperbayes.inference.lures.em import climb
from hyperbayes.inference.lures.layout import SCALARS, Layout, State, lay_out, start
from hyperbayes.inference.lures.sweep import Record, run
from hyperbayes.models.expertise import Expertise

_FAMILIES = dict(zip(SCALARS, ("LogNormal", "Beta", "Beta", "LogNormal", "LogNormal"), strict=True))
_WARM_UP, _WARM_UP_HELD, _PILOT, _PILOT_FOR_MODE = 1500, 300, 1500, 120  # sweeps
_PAUSE = 3e8  # nanoseconds between chances to hear Ctrl-C


class LureEngine:
    def __init__(self, model: Expertise, codes: Codes) -> None:
        self.model, self.codes, self.data = model, codes, lay_out(model, codes)
        self.names = [*model.variables(codes), "accuracy"]
        self.sweep_cost = 8000 + 9 * codes.n_answers + 18 * (codes.n_slots + len(self.data.cell_start))
        self._estimates: list[Floats] = []
        self._pilot, self._lock = self._run_pilot(_PILOT, self._estimates), Lock()

    @staticmethod
    def handles(model: Any) -> bool:
        return all(getattr(model, n).family == family for n, family in _FAMILIES.items() if hasattr(model, n))

    def chain(self, rng: np.random.Generator) -> LureChain:
        return LureChain(self, rng, held=self.model.holds_population(self.codes))

    def mode(self, rng: np.random.Generator) -> Mode:
        estimates: list[Floats] = []
        for _ in self._run_pilot(max(_PILOT_FOR_MODE, min(_PILOT, int(3e7 / self.sweep_cost))), estimates):
            pass
        state = start(self.data)
        state.scalars[:] = estimates[0]
        converged, iterations = climb(self.model, self.codes, self.data, state)
        values = named(self.data, state)
        values["accuracy"] = self.model.accuracy(values, self.codes)
        probabilities = self.model.truth_probabilities(values, self.codes)
        return Mode({name: values[name] for name in self.names}, probabilities, converged, iterations)

    def hold(self, state: State) -> Iterator[None]:
        """Set the population to its estimate. The chains share one pilot, and take turns to advance it."""
        while True:
            with self._lock:
                if next(self._pilot, True):
                    break
            yield
        state.scalars[:] = self._estimates[0]

    def _run_pilot(self, sweeps: int, estimates: list[Floats]) -> Iterator[None]:
        """Append the population's posterior means. The seed is fixed, so that they depend on the data alone."""
        pilot = LureChain(self, np.random.Generator(np.random.SFC64(0)), held=False)
        pilot.state.scalars[:] = start(self.data).scalars
        scalars = []
        for record in pilot.advance(sweeps):
            scalars.append(record.scalars)
            yield
        draws = np.concatenate(scalars, dtype=float)
        estimates.append(np.median(draws[len(draws) // 2 :], axis=0))


class LureChain:
    def __init__(self, engine: LureEngine, rng: np.random.Generator, *, held: bool) -> None:
        self.engine, self.rng, self.held, self.state = engine, rng, held, start(engine.data, rng)
        # Draws a few sweeps apart are nearly alike, and on small data they would cost more to test than to make.
        self.sweeps = 6 if held else 20
        self.cost = float(self.sweeps * engine.sweep_cost)

    def warm_up(self) -> Iterator[None]:
        if self.held:
            yield from self.engine.hold(self.state)
        for _ in self.advance(_WARM_UP_HELD if self.held else _WARM_UP):
            yield

    def advance(self, sweeps: int) -> Iterator[Record]:
        """At least so many sweeps, a moment's work at a time."""
        n, step = -(-sweeps // self.sweeps), max(1, int(_PAUSE / self.cost))
        for done in range(0, n, step):
            yield self._run(min(step, n - done), 1)[0]

    def sample(self, n: int, thin: int) -> Batch:
        record, truths = self._run(n, thin)
        values = {**named(self.engine.data, record), "accuracy": record.accuracy}
        return Batch({name: values[name] for name in self.engine.names}, truths / n)

    def _run(self, n: int, thin: int) -> tuple[Record, Floats]:
        state = self.state
        record = Record(*(np.empty((n, len(v)), np.float32) for v in (*state[:7], state.ability)))
        truths = np.zeros(len(state.lure))
        run(self.engine.data, state, self.sweeps * thin, self.held, record, truths, self.rng)
        return record, truths


def named(data: Layout, values: State | Record) -> dict[str, Floats]:
    """Under the model's names and shapes. What the model lacks is there too, and means nothing."""
    return {
        **{name: getattr(values, name) for name in ("ability", "carelessness", "difficulty", "lure")},
        **{name: values.scalars[..., i] for i, name in enumerate(SCALARS)},
        "habit": values.habit.reshape(*values.ability.shape, len(data.even)),
        "prevalence": values.usual,
    }
