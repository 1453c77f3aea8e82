"""Regression of a fitted variable, of workers or of questions, on covariates.

Each unit's posterior is taken as normal. Dividing it by the prior that the fit used leaves the likelihood of that
unit's answers: a noisy measurement z with precision τ. The regression is then a random-effects meta-regression,

    z[i] ~ Normal(x[i] · β, σ² + 1 / τ[i]),

with a flat prior on β and a half-normal one on σ, sampled exactly over a grid of σ.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from hyperbayes.answers.limits import few
from hyperbayes.answers.truth import positions
from hyperbayes.codes import Floats, Ints
from hyperbayes.posterior import affordable, bounds, likelihood_of, need_draws, variable
from hyperbayes.result import Fit
from hyperbayes.result.tables import described

Setting = Mapping[str, Any]
Contrasts = str | Sequence[str] | Mapping[str, tuple[Setting, Setting]] | None

MAX_TERMS, MAX_LEVELS = 200, 20
_DRAWS, _GRID = 4000, 40
_SCALES: dict[str, Callable[[Floats], Floats]] = {
    "{}": lambda x: x,
    "log({})": lambda x: np.log(np.maximum(x, 1e-30)),
    "logit({})": lambda x: special.logit(np.clip(x, 1e-6, 1 - 1e-6)),
}


def regress_variable(
    fit: Fit,
    dim: str,
    outcome: str,
    covariates: Any,
    formula: str | None,
    contrasts: Contrasts,
    seed: int | None,
    ci_prob: float | None,
) -> pd.DataFrame:
    need_draws(fit, "Regression")
    if formula is not None and "~" in formula:
        left, formula = formula.split("~", 1)
        outcome = left.strip() or outcome
    values = variable(fit, outcome, dim)
    table = _aligned(fit, dim, covariates)
    design = _design(table, formula)
    x, units = design.to_numpy(dtype=float), design.index.to_numpy()
    rng = np.random.default_rng(seed)
    scale, z, precision, spread = _measurements(fit, dim, outcome, values, units, rng)
    beta, sigma = meta_regression(x, z, precision, spread, rng)
    differences = _differences(design, table.loc[units], contrasts)
    draws = np.column_stack([beta, *(beta @ weights for weights in differences.values()), sigma])
    columns = {
        "estimate": draws.mean(axis=0),
        **bounds("estimate", draws, fit.ci_prob if ci_prob is None else ci_prob),
        "sd": draws.std(axis=0),
        "p_positive": np.append((draws[:, :-1] > 0).mean(axis=0), np.nan),
        "n": len(units),
    }
    index = pd.Index([*design.columns, *differences, "residual sd"], name="term")
    return pd.DataFrame(columns, index=index).rename_axis(columns=scale.format(outcome))


def meta_regression(
    x: Floats, z: Floats, precision: Floats, spread: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws of β (draws, terms) and σ (draws,), where σ ~ HalfNormal(2 * spread)."""
    basis, triangle = linalg.qr(x, mode="economic")  # orthonormal columns, whatever the covariates' units

    def given(sigma: float) -> tuple[float, Floats, Floats]:
        weight = precision / (1 + sigma**2 * precision)
        root = linalg.cholesky(basis.T @ (basis * weight[:, None]))
        mean = linalg.cho_solve((root, False), basis.T @ (weight * z))
        misfit = weight @ (z - basis @ mean) ** 2 + (sigma / (2 * spread)) ** 2
        return (np.log(weight).sum() - misfit) / 2 - np.log(np.diag(root)).sum(), mean, root

    low, high = 0.0, 10 * spread
    for _ in range(3):  # each pass closes in on where σ has mass
        step = (high - low) / _GRID
        grid = low + step * (np.arange(_GRID) + 0.5)
        log_p, means, roots = zip(*map(given, grid), strict=True)
        likely = grid[np.array(log_p) > max(log_p) - 10]
        low, high = max(likely[0] - step, 0), likely[-1] + step
    cell = rng.choice(_GRID, _DRAWS, p=special.softmax(log_p))
    beta = rng.standard_normal((_DRAWS, x.shape[1]))
    for i in np.unique(cell):
        beta[cell == i] = means[i] + linalg.solve_triangular(roots[i], beta[cell == i].T).T
    return linalg.solve_triangular(triangle, beta.T).T, grid[cell] + step * rng.uniform(-0.5, 0.5, _DRAWS)


def _measurements(
    fit: Fit, dim: str, outcome: str, values: Floats, units: Ints, rng: np.random.Generator
) -> tuple[str, Floats, Floats, float]:
    """The scale's name, each unit's z and τ, and the prior's sd."""
    prior = _prior_draws(fit, outcome, units, rng)
    both = np.append(prior, values[0, units])
    scale = "{}" if both.min() < 0 else "logit({})" if both.max() <= 1 else "log({})"
    prior = _SCALES[scale](prior)
    mean, variance = np.empty((2, len(units)))
    for part in np.array_split(np.arange(len(units)), -(-len(units) * len(values) // 4_000_000)):
        draws = _SCALES[scale](values[:, units[part]].astype(float))
        mean[part], variance[part] = draws.mean(axis=0), draws.var(axis=0)
    if not (prior.var() > 0 and variance.all()):
        raise ValueError(f"{outcome} is constant in this fit, so there is nothing to regress.")
    # A posterior can be as wide as its prior and still have moved, so every unit keeps a little precision.
    variance = np.minimum(variance, 0.98 * prior.var())
    precision = 1 / variance - 1 / prior.var()
    return scale, (mean / variance - prior.mean() / prior.var()) / precision, precision, float(prior.std())


def _prior_draws(fit: Fit, outcome: str, units: Ints, rng: np.random.Generator) -> Floats:
    """Values of the outcome for new units from the fitted population."""
    model, codes, drawn = likelihood_of(fit, "Regression"), fit.codes, []
    n = affordable(2e7, codes.n_answers * codes.max_choices, 10, -(-40_000 // len(units)) + 10)
    for draw in fit.estimate.each_draw(min(n, 2000)):
        fresh = model.population_draw(fit.answers, draw, rng)
        if outcome == "accuracy":  # of new workers on these same questions
            dims = model.variables(codes)
            new = draw | {name: value for name, value in fresh.items() if "worker" in dims[name]}
            drawn.append(model.accuracy(new, codes)[units])
        else:
            drawn.append(described(fit, draw | fresh)[outcome][1][units])
    return np.concatenate(drawn)


def _aligned(fit: Fit, dim: str, covariates: Any) -> pd.DataFrame:
    """The rows of units that have answers, indexed and ordered by the units' positions."""
    if not isinstance(covariates, pd.DataFrame | pd.Series | Mapping):
        raise ValueError(f"covariates must be a DataFrame indexed by {dim}; got {type(covariates).__name__}.")
    table = pd.DataFrame(covariates).rename(columns=str)
    ids = getattr(fit.answers, f"{dim}s")
    if dim in table.columns:
        table = table.set_index(dim)
    elif isinstance(table.index, pd.RangeIndex) and table.index.name is None and not table.index.equals(ids):
        raise ValueError(f"The covariates' rows have no ids. Index them by {dim}, or add a column {dim!r}.")
    found = positions(ids, table.index)
    if (found < 0).all():
        raise ValueError(f"The covariates are for {few(table.index)}, and the fit's {dim}s are {few(ids)}.")
    if (repeated := pd.Index(found).duplicated() & (found >= 0)).any():
        raise ValueError(
            f"The covariates have several rows for {few(table.index[repeated].unique())}. Keep one."
        )
    answered = getattr(fit.codes, f"answers_per_{dim}") > 0
    return table.set_axis(found)[(found >= 0) & answered[found]].sort_index()


def _design(table: pd.DataFrame, formula: str | None) -> Any:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    formula = " + ".join(f"`{name}`" for name in table.columns) or "1" if formula is None else formula
    try:
        parsed = Formula(formula)
        used = table[[name for name in table.columns if name in parsed.required_variables]]
        table = table[used.notna().all(axis=1)].copy()
        for name in used.select_dtypes(exclude=["number", "bool"]):
            table[name] = table[name].astype("category").cat.remove_unused_categories()
            if len(table[name].cat.categories) > MAX_TERMS:
                raise ValueError(f"{name} has more than {MAX_TERMS} levels. Merge them, or leave it out.")
        design = parsed.get_model_matrix(table, na_action="raise")
    except FormulaicError as error:
        raise ValueError(
            f"Cannot use the formula {formula!r} on the columns {few(table.columns, 10)}: {error}"
        ) from error
    x = design.to_numpy(dtype=float)
    if not np.isfinite(x).all():
        raise ValueError(
            f"The terms {few(design.columns[~np.isfinite(x).all(axis=0)])} have infinite values."
        )
    if not 0 < x.shape[1] < min(len(x), MAX_TERMS + 1):
        raise ValueError(
            f"There are {x.shape[1]} terms for {len(x)} complete rows. Use fewer terms than rows, from 1 to {MAX_TERMS}."
        )
    redundant = np.abs(np.diag(linalg.qr(x, mode="r")[0])) <= 1e-9 * np.linalg.norm(x, axis=0)
    if redundant.any():
        raise ValueError(
            f"The terms {few(design.columns[redundant])} follow from the others. Leave them out."
        )
    return design


def _differences(design: Any, table: pd.DataFrame, contrasts: Contrasts) -> dict[str, Floats]:
    """Each contrast's weights on the coefficients: the mean row of the design at one setting, less the other's."""
    used = [name for name in table.columns if name in design.model_spec.required_variables]

    def levels(column: str) -> list[Any]:
        if column not in used:
            raise ValueError(f"A contrast names {column!r}, and the regression uses {few(used, 10)}.")
        return table[column].drop_duplicates().sort_values().tolist()

    def mean_row(setting: Setting) -> Floats:
        for column, value in setting.items():
            known = levels(column)
            as_levels = not any(
                column in str(factor) and kind.value == "numerical"
                for factor, (kind, _) in design.model_spec.encoder_state.items()
            )
            if as_levels and value not in known:
                raise ValueError(f"{column} has no level {value!r}. It has {few(known, 10)}.")
        return design.model_spec.get_model_matrix(table.assign(**setting)).to_numpy(dtype=float).mean(axis=0)

    if isinstance(contrasts, Mapping):
        if not all(
            isinstance(p, tuple | list) and [isinstance(s, Mapping) for s in p] == [True, True]
            for p in contrasts.values()
        ):
            raise ValueError(
                "Each contrast is two settings, as in {'ten years': ({'years': 10}, {'years': 0})}."
            )
        return {name: mean_row(one) - mean_row(other) for name, (one, other) in contrasts.items()}
    differences = {}
    for column in [contrasts] if isinstance(contrasts, str) else contrasts or ():
        if len(known := levels(column)) > MAX_LEVELS:
            raise ValueError(
                f"{column} has {len(known)} values, too many to compare in pairs. Name two settings."
            )
        rows = {level: mean_row({column: level}) for level in known}
        differences |= {f"{column}: {b} - {a}": rows[b] - rows[a] for a, b in combinations(known, 2)}
    return differences
