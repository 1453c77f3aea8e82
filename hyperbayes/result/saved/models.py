"""A model as JSON: its name, priors and options. No code is stored, and a file names no module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes, Floats
from hyperbayes.models.base import Draw, Model
from hyperbayes.priors import Prior
from hyperbayes.result.saved import ids

if TYPE_CHECKING:
    from hyperbayes.result.fit import Fit

CLASSES = {
    "Crowd": "crowd",
    "DARE": "dare",
    "DawidSkene": "dawid_skene",
    "DiagonalPrior": "dawid_skene",
    "Expertise": "expertise",
    "GLAD": "glad",
    "MACE": "mace",
    "MajorityVote": "majority_vote",
    "OneCoin": "one_coin",
    "PooledDawidSkene": "pooled_dawid_skene",
}
"""All that a file can have built, and its module in `hyperbayes.models`. A name here is never withdrawn."""


@dataclass(frozen=True, repr=False, kw_only=True, eq=False)
class SavedModel(Model):
    """What a file keeps of a model from outside the package: enough for tables, plots and ArviZ."""

    title: str
    description: Mapping[str, str] = field(default_factory=dict)
    dims: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    labels: Mapping[str, pd.Index] = field(default_factory=dict)
    """The values along each of the model's own dims."""
    columns: Mapping[str, pd.Series] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.title

    def describe(self) -> dict[str, str]:
        return dict(self.description)

    def check(self, codes: Codes) -> None:
        raise ValueError(
            f"A saved fit holds no code, so this {self.name} cannot be fitted again. Pass the model itself, "
            "or open the file with hb.load(path, model=your_model)."
        )

    def variables(self, codes: Codes) -> dict[str, tuple[str, ...]]:
        return dict(self.dims)

    def coords(self, answers: Answers) -> dict[str, Any]:
        return {**super().coords(answers), **self.labels}

    def question_columns(self, answers: Answers, means: Draw, probabilities: Floats) -> dict[str, Any]:
        return {name: column for name, column in self.columns.items() if column.index.equals(answers.questions)}


def is_own(value: Any) -> bool:
    """Whether this is exactly one of the package's classes. A user's subclass is not."""
    kind = type(value)
    return kind.__module__ == f"hyperbayes.models.{CLASSES.get(kind.__name__)}"


def write_option(value: Any) -> Any:
    """A model, or any one of its priors and options."""
    if isinstance(value, Prior):
        return {"prior": value.family, "parameters": value.parameters}
    if is_own(value):
        options = {f.name: write_option(getattr(value, f.name)) for f in fields(value) if f.init}
        return {"class": type(value).__name__, "options": options}
    if isinstance(value, Mapping):
        return {"mapping": [[ids.write_value(key), write_option(item)] for key, item in value.items()]}
    if isinstance(value, tuple | list):
        return {"sequence": [write_option(item) for item in value]}
    if isinstance(value, np.ndarray):
        return {"numbers": value.tolist()}
    return ids.write_value(value)


def read_option(written: Any) -> Any:
    match written:
        case {"prior": family, "parameters": parameters}:
            return Prior(family, **parameters)
        case {"class": name, "options": options}:
            if name not in CLASSES:
                raise UnknownModelError(name)
            kind = getattr(import_module(f"hyperbayes.models.{CLASSES[name]}"), name)
            if unknown := set(options) - {f.name for f in fields(kind)}:
                raise UnknownModelError(f"{name}({', '.join(sorted(unknown))})")
            return kind(**{key: read_option(item) for key, item in options.items()})
        case {"mapping": items}:
            return {ids.read_value(key): read_option(item) for key, item in items}
        case {"sequence": items}:
            return tuple(map(read_option, items))
        case {"numbers": numbers}:
            return np.array(numbers)
    return ids.read_value(written)


class UnknownModelError(Exception):
    """A file names a model or an option that this version lacks."""


def write_outline(fit: Fit, dims: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
    """What a `SavedModel` needs, for a model with variables of these dims."""
    model, answers, estimate = fit.model, fit.answers, fit.estimate
    coords, usual = model.coords(answers), Model().coords(answers)
    own = [dim for dim in coords if dim not in usual or not np.array_equal(coords[dim], usual[dim])]
    columns = model.question_columns(answers, estimate.means, estimate.probabilities)
    return {
        "outline": model.name,
        "description": list(model.describe().items()),
        "dims": [[name, list(axes)] for name, axes in dims.items() if name != "accuracy"],
        "coords": [[dim, ids.write_index(pd.Index(coords[dim], tupleize_cols=False))] for dim in own],
        "question_columns": [
            [name, ids.write_column(column)] for name, column in pd.DataFrame(columns, index=answers.questions).items()
        ],
    }


def read_outline(record: dict[str, Any], answers: Answers) -> SavedModel:
    return SavedModel(
        title=record["outline"],
        description=dict(record["description"]),
        dims={name: tuple(axes) for name, axes in record["dims"]},
        labels={dim: ids.read_index(index) for dim, index in record["coords"]},
        columns={name: ids.read_column(column, answers.questions) for name, column in record["question_columns"]},
    )
