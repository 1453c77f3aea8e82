"""Inference through PyMC: for `method="nuts"`, and for models or priors that no compiled kernel knows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import nutpie
import pymc as pm
from tqdm import trange

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.convergence import Rule, side_by_side, watched_names
from hyperbayes.inference.estimate import Estimate
from hyperbayes.inference.settings import Sampling
from hyperbayes.models.base import GenerativeModel, pick
from hyperbayes.models.graph import build_graph
from hyperbayes.models.maths import pytensor_maths

DRAWS = 1000
_DRAWS_FOR_LABELS = 500  # of each chain
_IMPUTATIONS = 50
_DIVERGENT_SHARE = 0.01

Sizes = Mapping[str, int]
"""The length of each dim. PyMC gets positions in place of the user's ids, which nutpie may not be able to store."""


def sample(
    model: GenerativeModel,
    codes: Codes,
    sizes: Sizes,
    rule: Rule,
    sampling: Sampling,
    seed: np.random.SeedSequence,
) -> Estimate:
    """NUTS on the model that `build` returns."""
    idata = pm.sample(
        sampling.draws or DRAWS,
        model=build_graph(model, codes, _positions(sizes)),
        chains=sampling.chains,
        cores=sampling.threads,
        random_seed=int(seed.generate_state(1)[0]),
        progressbar=sampling.progress,
        quiet=not sampling.progress,
    )
    draws = {name: idata.posterior[name].to_numpy() for name in model.variables(codes)}
    chains, length = idata.posterior.sizes["chain"], idata.posterior.sizes["draw"]
    spaced = range(0, length, max(1, length // _DRAWS_FOR_LABELS))
    probabilities = np.array(
        [sum(model.truth_probabilities(_at(draws, c, i), codes) for i in spaced) for c in range(chains)]
    )
    stats = {
        str(name): value.to_numpy()
        for name, value in idata.sample_stats.items()
        if value.ndim == 2 and value.dtype.kind in "biuf"
    }
    return _estimate(model, codes, rule, draws, probabilities / len(spaced), stats)


def sample_given_truths(
    model: GenerativeModel,
    codes: Codes,
    sizes: Sizes,
    truths: Floats,
    rule: Rule,
    sampling: Sampling,
    seed: np.random.SeedSequence,
) -> Estimate:
    """A cut posterior: NUTS given each of many sets of truths drawn from `truths` (slots,), pooled."""
    rng = np.random.default_rng(seed)
    with pm.Model(coords=_positions(sizes)) as graph:
        state = pm.Data("state", np.zeros(codes.n_questions, dtype=np.int64))[codes.question]
        draw = model.declare(codes)
        given = model.log_answer(pytensor_maths(), draw, codes, codes.question, codes.worker, codes.choice, state)
        pm.Potential("answer", given.sum())
    compiled = nutpie.compile_pymc_model(graph)
    length = sampling.draws or DRAWS
    runs = [
        nutpie.sample(
            compiled.with_data(state=pick(codes.padded(truths, 0.0), rng)),
            draws=-(-length // _IMPUTATIONS),
            tune=200,
            chains=sampling.chains,
            cores=sampling.threads,
            seed=int(rng.integers(2**32)),
            progress_bar=False,
        )
        for _ in trange(_IMPUTATIONS, desc="Sets of truths", leave=False, disable=not sampling.progress)
    ]

    # Dealt out in turn, so that every stretch of a chain holds every set of truths.
    def pooled(group: str, name: str) -> np.ndarray:
        stacked = np.stack([run[group][name].to_numpy() for run in runs], axis=2)
        return stacked.reshape(sampling.chains, -1, *stacked.shape[3:])[:, :length]

    draws = {name: pooled("posterior", name) for name in model.variables(codes)}
    stats = {"diverging": pooled("sample_stats", "diverging")}
    return _estimate(model, codes, rule, draws, np.tile(truths, (sampling.chains, 1)), stats)


def mode(model: GenerativeModel, codes: Codes, sizes: Sizes, rng: np.random.Generator) -> Mode:
    """`pm.find_MAP` on the model that `build` returns."""
    graph = build_graph(model, codes, _positions(sizes))
    seed = int(rng.integers(2**31))
    found: Any = pm.find_MAP(
        model=graph,
        jitter=False,
        random_seed=seed,
        progressbar=False,
        return_inferencedata=True,
        maxiter=10_000,
    )
    values = model.relabel({name: found.posterior[name].to_numpy()[0, 0] for name in model.variables(codes)})
    values["accuracy"] = model.accuracy(values, codes)
    converged, iterations = bool(found.optimizer_result["success"]), int(found.optimizer_result["nit"])
    return Mode(values, model.truth_probabilities(values, codes), converged, iterations)


def _positions(sizes: Sizes) -> dict[str, Any]:
    return {dim: np.arange(size) for dim, size in sizes.items()}


def _at(draws: Mapping[str, Floats], chain: int, i: int) -> dict[str, Floats]:
    return {name: values[chain, i] for name, values in draws.items()}


def _estimate(
    model: GenerativeModel,
    codes: Codes,
    rule: Rule,
    draws: dict[str, Floats],
    probabilities: Floats,
    stats: dict[str, np.ndarray],
) -> Estimate:
    chains, length = next(iter(draws.values())).shape[:2]
    accuracy = [[model.accuracy(_at(draws, c, i), codes) for i in range(length)] for c in range(chains)]
    draws = {**model.relabel(draws), "accuracy": np.array(accuracy)}
    diagnostics, _ = rule.judge(side_by_side(draws, watched_names(model.variables(codes))), probabilities, length)
    divergences = int(np.sum(stats.get("diverging", 0)))
    problems = diagnostics.problems
    if divergences > _DIVERGENT_SHARE * chains * length:
        problems += (f"{divergences:,} transitions diverged.",)
    diagnostics = replace(diagnostics, problems=problems, divergences=divergences)
    means = {name: values.mean(axis=(0, 1)) for name, values in draws.items()}
    return Estimate("nuts", probabilities.mean(axis=0), draws, means, diagnostics, sample_stats=stats)
