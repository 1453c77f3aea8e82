"""L-BFGS, with a result that does not depend on the number of cores."""

from __future__ import annotations

from collections.abc import Callable

from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

from hyperbayes.codes import Floats

_POOLS = ThreadpoolController()
_OPTIONS = {"maxiter": 10_000, "maxfun": 20_000, "maxcor": 5, "ftol": 1e-9, "gtol": 1e-3}


def minimise(objective: Callable[[Floats], tuple[float, Floats]], start: Floats) -> OptimizeResult:
    """`objective` gives a value and its gradient, on a scale where each coordinate's curvature is near one."""
    # Threads would change the order of BLAS's sums, and on vectors this short they only slow it.
    with _POOLS.limit(limits=1, user_api="blas"):
        return minimize(objective, start, jac=True, method="L-BFGS-B", options=_OPTIONS)
