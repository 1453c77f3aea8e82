"""Runs any family's compiled chains side by side until they converge."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import methodcaller

import numpy as np
from tqdm import tqdm

from hyperbayes.inference.chain import Chain
from hyperbayes.inference.convergence import Rule, side_by_side, watched_names
from hyperbayes.inference.estimate import Diagnostics, Estimate
from hyperbayes.inference.settings import Sampling
from hyperbayes.inference.tempering import tempered
from hyperbayes.inference.trace import Trace

_BATCH_NANOSECONDS = 2e8
_BATCH_VALUES = 1 << 22
_STILL_DRIFTING = 1.1  # above this R-hat, the draws so far count as more warm-up
_FAIR_TRY, _TOO_SLOW = 800, 8000  # iterations done, and iterations that seem to be needed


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
                diagnostics = replace(
                    diagnostics, problems=("Sampling was interrupted.", *diagnostics.problems)
                )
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
            slow = self.iterations >= _FAIR_TRY and done * growth > _TOO_SLOW and left >= _FAIR_TRY
            if slow and self._temper(generators):
                more, afresh = self.sampling.first, True
            elif diagnostics.separate_modes and done >= 2 * _FAIR_TRY:
                return diagnostics
            else:
                afresh = diagnostics.max_rhat > _STILL_DRIFTING and left >= 2 * done
                more = (
                    2 * done if afresh else min(left, math.ceil(done * np.clip(1.15 * growth - 1, 0.3, 2.0)))
                )

    def _temper(self, generators: list[np.random.Generator]) -> bool:
        """Give each chain hotter companions to carry it between modes, if its kind allows."""
        ladders = [ladder for ladder in map(tempered, self.chains, generators) if ladder]
        if ladders:
            self.chains = list(ladders)
            self._warm_up()
        return bool(ladders)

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
