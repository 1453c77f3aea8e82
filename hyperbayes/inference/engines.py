"""Which compiled kernels fit which model."""

from __future__ import annotations

from pkgutil import resolve_name

from hyperbayes.codes import Codes
from hyperbayes.inference.chain import Engine
from hyperbayes.models.base import Model

# By exact class, because a user's subclass may have changed the equations. By name, so that a fit loads
# only its own family's kernels.
_ENGINES = {
    "dawid_skene.DawidSkene": "confusion:DawidSkeneEngine",
    "pooled_dawid_skene.PooledDawidSkene": "confusion:PooledEngine",
    "mace.MACE": "confusion:MaceEngine",
    "expertise.Expertise": "lures:LureEngine",
    "crowd.Crowd": "lures:LureEngine",
}
_SKILL_ENGINE = "skill:SkillEngine"


def engine_type(model: Model) -> type[Engine] | None:
    """The compiled engine of this model with these priors, or None if PyMC must fit it."""
    kind = type(model)
    path = f"{kind.__module__}.{kind.__qualname__}".removeprefix("hyperbayes.models.")
    name = _SKILL_ENGINE if "link" in vars(kind) else _ENGINES.get(path)
    if name is None:
        return None
    engine: type[Engine] = resolve_name(f"hyperbayes.inference.{name}")
    return engine if engine.handles(model) else None


def engine_for(model: Model, codes: Codes) -> Engine | None:
    """That engine, set up for the data."""
    engine = engine_type(model)
    return engine(model, codes) if engine else None
