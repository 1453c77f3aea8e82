"""The confusion family on real and simulated crowds. Times are CPU seconds, with warm caches.

python -m benchmarks.confusion [crowds] [recovery] [caries] [subtypes] [size]
"""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import pandas as pd

import hyperbayes as hb

MODELS = {"DawidSkene": hb.DawidSkene(), "Pooled": hb.PooledDawidSkene(), "MACE": hb.MACE()}
METHODS = ("map", "mcmc")
Rows = Iterator[dict[str, Any]]


def _run(data: hb.datasets.Dataset, model: Any, method: Any) -> tuple[hb.Fit, dict[str, Any]]:
    start = time.process_time()
    fit = hb.fit(data.answers, model, method=method, progress=False)
    row = {"method": method, "seconds": time.process_time() - start, "converged": fit.converged}
    if data.truth is not None:
        row |= hb.score(fit, data.truth)[["accuracy", "log_loss"]].to_dict()
    return fit, row


def _equals(**shape: int) -> hb.datasets.Dataset:
    """Workers who are all right 80% of the time."""
    return hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.8}, **shape)


def crowds() -> Rows:
    for group, names in (("crowds", hb.datasets.CROWDS), ("quizzes", hb.datasets.QUIZZES)):
        sets = [hb.datasets.load(name) for name in names]
        for name in MODELS if group == "crowds" else ["MACE"]:
            for method in METHODS:
                runs = pd.DataFrame([_run(data, MODELS[name], method)[1] for data in sets], index=list(names))
                yield {
                    "data": group,
                    "model": name,
                    "method": method,
                    **runs[["accuracy", "log_loss", "converged"]].mean(),
                    "median seconds": runs["seconds"].median(),
                    "most seconds": runs["seconds"].max(),
                    "slowest": runs["seconds"].idxmax(),
                }


def recovery() -> Rows:
    for k in (2, 10, 50):
        data = _equals(n_questions=500, n_workers=50, redundancy=5, n_choices=k)
        fits = {f"{n} {m}": _run(data, MODELS[n], m)[0] for n in ("DawidSkene", "Pooled") for m in METHODS}
        yield {"classes": k, **{name: fit.workers["accuracy"].mean() for name, fit in fits.items()}}


def caries() -> Rows:
    data = hb.datasets.load("caries")
    for model in (hb.DawidSkene(), hb.PooledDawidSkene(), hb.PooledDawidSkene(subtypes=2)):
        fit, row = _run(data, model, "mcmc")
        yield {
            "model": f"{model.name} x{model.states_per_choice}",
            **hb.workers.prevalence(fit).iloc[1, :3],
            "dentist 1": fit.idata.posterior["confusion"][:, :, 0].mean(("chain", "draw")).values.diagonal().round(3),
            "all positive": hb.checks.patterns(fit).sort_index()["expected"].iloc[-1],
            **row,
        }


def subtypes() -> Rows:
    for name in ("bluebird", "rte", "face", "dog"):
        for n in (1, 2):
            model = hb.PooledDawidSkene(subtypes=n)
            yield {"data": name, "subtypes": n, **_run(hb.datasets.load(name), model, "mcmc")[1]}


def size() -> Rows:
    for questions, workers, classes in ((1000, 100, 100), (100_000, 20_000, 10)):
        data = _equals(n_questions=questions, n_workers=workers, n_choices=classes, redundancy=3)
        for name, method in (*((name, "map") for name in MODELS), ("DawidSkene", "mcmc")):
            yield {"workers": workers, "classes": classes, "model": name, **_run(data, MODELS[name], method)[1]}


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore", hb.ConvergenceWarning)
    small = _equals(n_questions=20, n_workers=5)
    for model in (*MODELS.values(), hb.PooledDawidSkene(subtypes=2)):
        for method in METHODS:
            _run(small, model, method)
    tables = {table.__name__: table for table in (crowds, recovery, caries, subtypes, size)}
    for name in names or tables:
        print(name, pd.DataFrame(tables[name]()).round(3).to_string(index=False), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
