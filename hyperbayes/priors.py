"""A prior as a small value that prints, compares and serialises, with no need to import PyMC."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

Support = Literal["real", "positive", "unit", "simplex"]


class Family(NamedTuple):
    parameters: tuple[str, ...]
    """PyMC's keyword names, in the order of its random variable's inputs."""
    positive: tuple[str, ...]
    lower: float = -np.inf
    upper: float = np.inf


FAMILIES = {
    "Beta": Family(("alpha", "beta"), ("alpha", "beta"), 0, 1),
    "Cauchy": Family(("alpha", "beta"), ("beta",)),
    "Dirichlet": Family(("a",), ("a",), 0, 1),
    "Exponential": Family(("lam",), ("lam",), 0),
    "Gamma": Family(("alpha", "beta"), ("alpha", "beta"), 0),
    "Gumbel": Family(("mu", "beta"), ("beta",)),
    "HalfCauchy": Family(("beta",), ("beta",), 0),
    "HalfNormal": Family(("sigma",), ("sigma",), 0),
    "HalfStudentT": Family(("nu", "sigma"), ("nu", "sigma"), 0),
    "InverseGamma": Family(("alpha", "beta"), ("alpha", "beta"), 0),
    "Kumaraswamy": Family(("a", "b"), ("a", "b"), 0, 1),
    "Laplace": Family(("mu", "b"), ("b",)),
    "Logistic": Family(("mu", "s"), ("s",)),
    "LogitNormal": Family(("mu", "sigma"), ("sigma",), 0, 1),
    "LogNormal": Family(("mu", "sigma"), ("sigma",), 0),
    "Normal": Family(("mu", "sigma"), ("sigma",)),
    "SkewNormal": Family(("mu", "sigma", "alpha"), ("sigma",)),
    "StudentT": Family(("nu", "mu", "sigma"), ("nu", "sigma")),
    "TruncatedNormal": Family(("mu", "sigma", "lower", "upper"), ("sigma",)),
    "Uniform": Family(("lower", "upper"), ()),
    "Weibull": Family(("alpha", "beta"), ("alpha", "beta"), 0),
}
# PyMC's random variables hold a scale where these families' keyword is a rate.
_RATES = {"Gamma": "beta", "Exponential": "lam"}


@dataclass(frozen=True, init=False, repr=False)
class Prior:
    """A distribution's family and parameters, under PyMC's names.

    Models take either a `Prior` or a PyMC `.dist()`, which they turn into one.

    >>> Prior("Gamma", alpha=1, beta=0.01)
    Gamma(alpha=1, beta=0.01)
    """

    family: str
    values: tuple[Any, ...]

    def __init__(self, family: str, **parameters: Any) -> None:
        known = _family(family)
        if set(parameters) != set(known.parameters):
            raise ValueError(
                f"A {family} prior takes {', '.join(known.parameters)}; got {', '.join(parameters) or 'nothing'}."
            )
        for name, value in parameters.items():
            array = np.asarray(value, dtype=float)
            bound = family == "TruncatedNormal" and name in ("lower", "upper")
            if not np.all(~np.isnan(array) if bound else np.isfinite(array)):
                raise ValueError(f"{family}'s {name} must be finite; got {value}.")
            if name in known.positive and np.any(array <= 0):
                raise ValueError(f"{family}'s {name} must be above zero; got {value}.")
        if "lower" in parameters and np.any(np.asarray(parameters["lower"]) >= parameters["upper"]):
            raise ValueError(f"{family}'s lower must be below its upper.")
        object.__setattr__(self, "family", family)
        object.__setattr__(self, "values", tuple(_frozen(parameters[name]) for name in known.parameters))

    @classmethod
    def of(cls, prior: Any, name: str = "prior", support: Support = "real") -> Prior:
        """`prior` as a Prior, checked against the range of the parameter called `name`."""
        made = prior if isinstance(prior, Prior) else _from_pymc(prior, name)
        family = FAMILIES[made.family]
        lower = np.min(made.parameters.get("lower", family.lower))
        upper = np.max(made.parameters.get("upper", family.upper))
        scalar = made.family != "Dirichlet"
        fits, needs = {
            "real": (scalar, "a distribution of numbers, such as Normal"),
            "positive": (scalar and lower >= 0, "a distribution above zero, such as Gamma"),
            "unit": (scalar and lower >= 0 and upper <= 1, "a distribution between 0 and 1, such as Beta"),
            "simplex": (not scalar, "a Dirichlet"),
        }[support]
        if not fits:
            raise ValueError(f"{name} needs {needs}; got {made}.")
        return made

    @property
    def parameters(self) -> dict[str, Any]:
        """Floats, or nested tuples of them, by name."""
        return dict(zip(FAMILIES[self.family].parameters, self.values, strict=True))

    @property
    def is_scalar(self) -> bool:
        """Whether every worker or question gets the same distribution."""
        return all(isinstance(value, float) for value in self.values)

    def declare(self, name: str, dims: tuple[str, ...]) -> Any:
        """Add a variable with this prior to the open `pm.Model`."""
        import pymc as pm

        return getattr(pm, self.family)(name, **self._arrays(), dims=dims or None)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Independent draws, filling `shape`."""
        match self.family, self._arrays():
            case "Normal", p:
                return rng.normal(p["mu"], p["sigma"], shape)
            case "LogNormal", p:
                return rng.lognormal(p["mu"], p["sigma"], shape)
            case "Gamma", p:
                return rng.gamma(p["alpha"], 1 / p["beta"], shape)
            case "Beta", p:
                return rng.beta(p["alpha"], p["beta"], shape)
        import pymc as pm

        return pm.draw(getattr(pm, self.family).dist(**self._arrays(), shape=shape), random_seed=rng)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(value) for name, value in self.parameters.items()}

    def __repr__(self) -> str:
        shown = (
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={_brief(value)}"
            for name, value in self.parameters.items()
        )
        return f"{self.family}({', '.join(shown)})"


def _family(name: str) -> Family:
    if name not in FAMILIES:
        raise ValueError(
            f"Unknown prior family {name!r}. Use one of {', '.join(FAMILIES)}, or write your own PyMC model."
        )
    return FAMILIES[name]


def _frozen(value: Any) -> Any:
    array = np.asarray(value, dtype=float)
    return float(array) if array.ndim == 0 else tuple(map(_frozen, array))


def _brief(value: tuple[Any, ...]) -> str:
    text = np.array2string(np.array(value), precision=3, threshold=16, edgeitems=2, separator=", ")
    return " ".join(text.split())


def _from_pymc(dist: Any, name: str) -> Prior:
    op: Any = getattr(getattr(dist, "owner", None), "op", None)
    if not hasattr(op, "dist_params"):
        raise ValueError(
            f"{name} needs a prior such as pm.Normal.dist(0, 1) or hb.Prior('Normal', mu=0, sigma=1); got {dist!r}."
        )
    from pymc.distributions.distribution import SymbolicRandomVariable
    from pytensor.graph.traversal import ancestors
    from pytensor.tensor.random.op import RandomVariable

    family = op._print_name[0]
    names = _family(family).parameters
    inputs = op.dist_params(dist.owner)
    if any(v.owner and isinstance(v.owner.op, RandomVariable | SymbolicRandomVariable) for v in ancestors(inputs)):
        raise ValueError(
            f"The parameters of {name}'s prior must be numbers. For a prior on a prior, write your own PyMC model."
        )
    # HalfNormal's variable has a leading location that its keywords lack.
    values = [np.asarray(v.eval(mode="FAST_COMPILE"), dtype=float) for v in inputs[-len(names) :]]
    parameters = {n: v.item() if v.size == 1 and n != "a" else v for n, v in zip(names, values, strict=True)}
    if family in _RATES:
        parameters[_RATES[family]] = 1 / parameters[_RATES[family]]
    return Prior(family, **parameters)
