"""Runs any family's compiled chains side by side until they converge."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import methodcaller

import numpy as np
from tqdm import tqdm

from hyperbayes.inference.chain import Chain
from hyperbayes.inference.convergence import Rule, side_by_side, watched_names
from hyperbayes.inference.estimate import Diagnostics, Estimate
from hyperbayes.inference.mixing import mixing
from hyperbayes.inference.settings import Sampling
from hyperbayes.inference.tempering import tempered
from hyperbayes.inference.trace import Trace

_BATCH_NANOSECONDS = 2e8
_BATCH_VALUES = 1 << 22
_STILL_DRIFTING = 1.1  # above this R-hat, the draws so far count as more warm-up
_FAIR_TRY = 800  # iterations before a chain is blamed for being slow
_SLOW, _TOO_SLOW = 2000, 8000  # iterations that seem to be needed, past which to focus, and to temper
_MOST_FOCUSES, _MOST_IN_FOCUS = 3, 100


def sample(
    start: Callable[[np.random.Generator], Chain],
    variables: Mapping[str, tuple[str, ...]],
    rule: Rule,
    sampling: Sampling,
    seed: np.random.SeedSequence,
) -> Estimate:
    """Draws from chains that `start` makes. Each has its own generator, so the number of cores changes nothing."""
    generators = [np.random.Generator(np.random.SFC64(s)) for s in seed.spawn(sampling.chains)]
    with (
        ThreadPoolExecutor(sampling.threads) as pool,
        tqdm(unit=" iterations", delay=1, leave=False, disable=not sampling.progress) as bar,
    ):
        run = _Run(list(pool.map(start, generators)), variables, rule, sampling, pool, bar)
        try:
            diagnostics = run.until_converged(generators)
        except KeyboardInterrupt:
            pool.shutdown(cancel_futures=True)
            if run.trace.n_draws == 0:
                raise
            diagnostics, _ = run.judge()
            if not diagnostics.converged:
                diagnostics = replace(diagnostics, problems=("Sampling was interrupted.", *diagnostics.problems))
    trace = run.trace
    draws = {name: trace.draws(name) for name in trace.means}
    return Estimate("mcmc", trace.probabilities.mean(axis=0), draws, trace.means, diagnostics, trace.stride)


class _Run:
    """Warm chains and what they have drawn."""

    def __init__(
        self,
        chains: list[Chain],
        variables: Mapping[str, tuple[str, ...]],
        rule: Rule,
        sampling: Sampling,
        pool: ThreadPoolExecutor,
        bar: tqdm,
    ) -> None:
        self.chains, self.rule, self.sampling, self.pool, self.bar = chains, rule, sampling, pool, bar
        self.watched = watched_names(variables)
        self.light = [*self.watched, *(name for name, dims in variables.items() if dims == ("worker",))]
        self._warm_up()
        self.sizes = {name: draw.size for name, draw in chains[0].sample(1, 1).draws.items()}
        self.iterations = 0
        self.focuses: list[list[int]] = []
        self.trace = self._empty_trace()

    def _warm_up(self) -> None:
        self.bar.set_description("Warming up", refresh=False)
        warm_ups = [chain.warm_up() for chain in self.chains]
        while any(list(self.pool.map(lambda steps: next(steps, True) is None, warm_ups))):
            self.bar.update(0)
        self.bar.set_description("Sampling", refresh=False)

    def _empty_trace(self) -> Trace:
        return Trace(self.sizes, self.light, len(self.chains), self.sampling.draws or 0)

    def until_converged(self, generators: list[np.random.Generator]) -> Diagnostics:
        cap = self.sampling.draws or self.sampling.max_iterations
        more, afresh = self.sampling.draws or min(cap, self.sampling.first), False
        while True:
            self._extend(more, self._empty_trace() if afresh else self.trace)
            diagnostics, growth = self.judge()
            done, left = self.trace.iterations, cap - self.iterations
            if self.rule.is_met(diagnostics) or left < self.trace.thin:
                return diagnostics
            needed = done * growth if left >= _FAIR_TRY else 0
            if needed > _SLOW and self._focus():
                more, afresh = min(left, done), True
            elif (
                needed > _TOO_SLOW
                and self.iterations >= _FAIR_TRY
                and self._adopt(map(tempered, self.chains, generators))
            ):
                more, afresh = self.sampling.first, True
            elif diagnostics.separate_modes and done >= 2 * _FAIR_TRY:
                return diagnostics
            else:
                afresh = diagnostics.max_rhat > _STILL_DRIFTING and left >= 2 * done
                more = 2 * done if afresh else min(left, math.ceil(done * np.clip(1.15 * growth - 1, 0.3, 2.0)))

    def _focus(self) -> bool:
        """Give the slowest workers extra moves, if the chains have any and some of those workers are new."""
        if len(self.focuses) == _MOST_FOCUSES or not hasattr(self.chains[0], "focused"):
            return False
        ess = mixing(self.trace.draws("accuracy")).ess
        order = np.argsort(ess)[:_MOST_IN_FOCUS]
        slow = order[ess[order] < np.fmin(self.rule.ess, np.nanmedian(ess) / 2)].tolist()
        known = [worker for focus in self.focuses for worker in focus]
        if set(slow[:1]) <= set(known):
            return False
        workers = np.array(list(dict.fromkeys([slow[0], *known, *slow])))
        if adopted := self._adopt(map(methodcaller("focused", workers), self.chains)):
            self.focuses.append(slow)
        return adopted

    def _adopt(self, stronger: Iterable[Chain | None]) -> bool:
        if chains := [chain for chain in stronger if chain]:
            self.chains = chains
            self._warm_up()
        return bool(chains)

    def _extend(self, iterations: int, trace: Trace) -> None:
        self.bar.total = self.iterations + iterations
        roomy = max(1, _BATCH_VALUES // sum(self.sizes.values()))
        while iterations >= trace.thin:
            thin = trace.thin
            n = min(iterations // thin, roomy, max(1, int(_BATCH_NANOSECONDS / (self.chains[0].cost * thin))))
            batches = list(self.pool.map(methodcaller("sample", n, thin), self.chains))
            # In the pool, because Ctrl-C strikes this thread and must not leave the trace half updated.
            self.pool.submit(trace.add, batches).result()
            self.trace = trace
            iterations -= n * thin
            self.iterations += n * thin
            self.bar.update(n * thin)

    def judge(self) -> tuple[Diagnostics, float]:
        watched = side_by_side({name: self.trace.draws(name) for name in self.watched}, self.watched)
        return self.rule.judge(watched, self.trace.probabilities, self.iterations)
