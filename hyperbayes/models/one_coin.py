"""The one-coin model: Dawid-Skene with one number a worker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from hyperbayes.codes import Floats, Ints
from hyperbayes.models.base import Draw, prior_field
from hyperbayes.models.maths import Maths
from hyperbayes.models.skill import Link, Role, SkillModel, log_others
from hyperbayes.priors import Prior


@dataclass(frozen=True, repr=False, kw_only=True)
class OneCoin(SkillModel):
    """Each worker is right with a probability of their own, on every question alike.

    The truth is uniform over a question's K choices. Worker w is right with probability ability[w], and
    otherwise picks one of the K − 1 wrong choices at random. It needs no shared classes.

    Abilities are identified once three workers overlap. With two choices, flipping every truth and replacing
    each ability by its complement changes nothing, and the prior's mean above one half picks the side.

    The one-parameter form of Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates
    using the EM algorithm", Applied Statistics 28.

    Parameters
    ----------
    ability : Prior or PyMC dist
        Beta(4.8, 3.2): the prior that `DawidSkene` puts on a diagonal entry.

    Examples
    --------
    >>> import hyperbayes as hb
    >>> hb.OneCoin()
    OneCoin(
        ability=Beta(alpha=4.8, beta=3.2),
    )
    """

    ability: Prior = prior_field(Prior("Beta", alpha=4.8, beta=3.2), ("worker",), "unit")

    link = Link("logistic", ability=Role("ability", "sigmoid(u)"))

    def log_right_and_wrong(
        self, xp: Maths, draw: Draw, question: Ints, worker: Ints, log_k: Floats
    ) -> tuple[Any, Any]:
        return xp.log(draw["ability"])[worker], xp.log1p(-draw["ability"])[worker] - log_others(log_k)
