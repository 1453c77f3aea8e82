"""A fit out of format version 1."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes
from hyperbayes.hyper import HyperQuestions, Tuples
from hyperbayes.inference.estimate import Diagnostics, Estimate
from hyperbayes.models.base import Model
from hyperbayes.output import FilePath
from hyperbayes.result.fit import FirstStage, Fit
from hyperbayes.result.saved import ids, models


def load(path: FilePath, *, model: Model | None = None) -> Fit:
    """Open a fit that `Fit.save` wrote, in this version or an earlier one. Nothing in the file is run.

    Parameters
    ----------
    path
        The file.
    model
        Only for a fit of your own model, whose code a file never holds. Without it the fit has its tables,
        draws, plots and report; with it, also whatever needs the likelihood.

    Examples
    --------
    >>> import hyperbayes as hb, pathlib, tempfile
    >>> fit = hb.fit(hb.simulate.few_experts().answers, hb.MajorityVote())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "fit.nc"))
    ...     hb.load(pathlib.Path(folder, "fit.nc")).labels.equals(fit.labels)
    True
    """
    from hyperbayes.result.saved import container

    record = container.read(path)
    try:
        with container.damage_reported(path):
            fit = _fit(record)
    except models.UnknownModelError as error:
        raise ValueError(
            f"{path} was saved by a newer hyperbayes: this one has no {error}. "
            "Upgrade with `pip install --upgrade hyperbayes`."
        ) from None
    return fit if model is None else _with_model(fit, model)


def _with_model(fit: Fit, model: Model) -> Fit:
    saved = fit.model
    if not isinstance(model, Model):
        raise ValueError(f"model must be the model that was fitted; got {model!r}.")
    model = model.for_answers(fit.answers)
    if (model.name, model.describe()) != (saved.name, saved.describe()):
        raise ValueError(f"The file holds a fit of {saved!r}, not of {model!r}. Pass that model, or none.")
    # The live model derives the rest again.
    own, estimate = {*model.variables(fit.codes), "accuracy"}, fit.estimate
    draws, means = ({k: v for k, v in values.items() if k in own} for values in (estimate.draws, estimate.means))
    return replace(fit, model=model, estimate=replace(estimate, draws=draws, means=means))


def _fit(record: dict[str, Any]) -> Fit:
    answers = _answers(record["answers"])
    codes = replace(answers.codes, allowed=record["allowed"])
    model, hyper, evidence, first = (record[key] for key in ("model", "hyper", "k_evidence", "first_stage"))
    if evidence is not None:
        index = ids.read_index(evidence["index"])
        evidence = pd.concat([ids.read_column(column, index) for column in evidence["columns"]], axis=1)
    if first is not None:
        tuples = Tuples(codes, _codes(first["codes"]), first["members"], first["parts"])
        first = FirstStage(tuples, _estimate(first["estimate"]))
    return Fit(
        answers=answers,
        model=models.read_outline(model, answers) if "outline" in model else models.read_option(model),
        codes=codes,
        estimate=_estimate(record["estimate"]),
        seed=record["seed"],
        seconds=record["seconds"],
        ci_prob=record["ci_prob"],
        hyper=hyper and HyperQuestions(k=hyper["k"], rounds=hyper["rounds"], grouping=hyper["grouping"]),
        k_evidence=evidence,
        first=first,
        versions=record["versions"],
    )


def _codes(record: dict[str, Any]) -> Codes:
    return Codes(
        question=record["question"],
        worker=record["worker"],
        choice=record["choice"],
        slot_start=record["slot_start"],
        n_workers=record["n_workers"],
        shared=record["shared"],
        log_choices=record["log_choices"],
        allowed=record["allowed"],
        log_unlisted=record["log_unlisted"],
    )


def _answers(record: dict[str, Any]) -> Answers:
    gold = record["gold"]
    return Answers(
        codes=_codes(record["codes"]),
        questions=ids.read_index(record["questions"]),
        workers=ids.read_index(record["workers"]),
        labels=ids.read_index(record["labels"]),
        slot_label=record["slot_label"],
        gold=None if gold is None else ids.read_column(gold[1], ids.read_index(gold[0])),
        set_aside=dict(record["set_aside"]),
        notes=tuple(record["notes"]),
    )


def _estimate(record: dict[str, Any]) -> Estimate:
    found = record["diagnostics"]
    return Estimate(
        method=record["method"],
        probabilities=record["probabilities"],
        draws=dict(record["draws"]),
        means=dict(record["means"]),
        diagnostics=Diagnostics(
            problems=tuple(found["problems"]),
            min_ess=found["min_ess"],
            max_rhat=found["max_rhat"],
            disputed=found["disputed"],
            separate_modes=found["separate_modes"],
            divergences=found["divergences"],
            iterations=found["iterations"],
        ),
        stride=record["stride"],
        sample_stats=dict(record["sample_stats"]),
    )
