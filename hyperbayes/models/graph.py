"""Any generative model as a `pm.Model`, whose one observed variable has a density and can be simulated."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pymc as pm

from hyperbayes.codes import Codes
from hyperbayes.models.maths import pytensor_maths

if TYPE_CHECKING:
    from hyperbayes.models.base import GenerativeModel


def build_graph(model: GenerativeModel, codes: Codes, coords: Mapping[str, Any]) -> pm.Model:
    """The model's priors, and `answer`: all the answers as one multivariate observation.

    Answers to a question are dependent once its truth is summed out, so they cannot be separate observations.
    """
    model.check(codes)
    # Simulation runs in NumPy by design, which PyTensor would remark on at every predictive call.
    warnings.filterwarnings("ignore", "Numba will use object mode to run CustomDist_answer_rv")
    with pm.Model(coords={**coords, "response": np.arange(codes.n_answers)}) as graph:
        variables = model.declare(codes)
        ranks = [value.ndim for value in variables.values()]

        def logp(choice: Any, _shape: Any, *values: Any) -> Any:
            draw = dict(zip(variables, values, strict=True))
            return model.log_likelihood(pytensor_maths(), draw, codes, choice).sum()

        def random(_shape: np.ndarray, *values: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
            # PyTensor may pad the inputs with leading axes of length one.
            arrays = [np.asarray(value) for value in values]
            cores = [a.reshape(a.shape[a.ndim - rank :]) for a, rank in zip(arrays, ranks, strict=True)]
            draw = dict(zip(variables, cores, strict=True))
            batch = tuple(size or ())
            drawn = [
                model.simulate_answers(draw, codes, model.simulate_states(draw, codes, rng), rng)
                for _ in np.ndindex(batch)
            ]
            return np.reshape(drawn, (*batch, codes.n_answers)).astype(np.int64)

        inputs = (",".join(f"v{i}_{axis}" for axis in range(rank)) for i, rank in enumerate(ranks))
        pm.CustomDist(
            "answer",
            np.zeros(codes.n_answers, dtype=np.int8),  # gives the output its length
            *variables.values(),
            logp=logp,
            random=random,
            signature="(n)" + "".join(f",({dims})" for dims in inputs) + "->(n)",
            dtype="int64",
            observed=codes.choice.astype(np.int64),
            dims="response",
        )
    return graph
