"""Speed and accuracy beside plain PyMC and crowd-kit, on the same cores and with warm caches.

    python -m benchmarks.speed [--only WORK ...] [--sets NAME ...] [--out results/speed.csv]

Sets go from small to large. A peer that takes over two minutes is stopped, and is not tried on larger sets once
that has happened twice running.
"""

from __future__ import annotations

import argparse
import multiprocessing
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import hyperbayes as hb
from benchmarks.contenders import CrowdKit, Ours, PlainPyMC, Result

LIMIT = 120
Contender = Callable[[pd.DataFrame], Result]
QUIZZES, CROWDS = tuple(hb.datasets.QUIZZES), tuple(hb.datasets.CROWDS)


class Work(NamedTuple):
    ours: Contender
    peer: Contender
    sets: tuple[str, ...] = QUIZZES + CROWDS
    least_answers: int = 0


_HYPER, _FEW_ROUNDS = hb.HyperQuestions(k=3), hb.HyperQuestions(k=3, rounds=10)
WORKS = {
    "majority-vote": Work(Ours(hb.MajorityVote()), CrowdKit("MajorityVote")),
    "dawid-skene-map": Work(Ours(hb.DawidSkene(), "map"), CrowdKit("DawidSkene"), CROWDS),
    "glad-map": Work(Ours(hb.GLAD(), "map"), CrowdKit("GLAD")),
    "glad-posterior": Work(Ours(hb.GLAD()), CrowdKit("GLAD"), least_answers=8000),
    "default": Work(Ours(None), CrowdKit("GLAD")),
    "glad": Work(Ours(hb.GLAD()), PlainPyMC(hb.GLAD())),
    "dawid-skene": Work(Ours(hb.DawidSkene()), PlainPyMC(hb.DawidSkene()), CROWDS),
    "dare": Work(Ours(hb.DARE()), PlainPyMC(hb.DARE())),
    "hyper-glad": Work(Ours(hb.GLAD(), hyper=_HYPER), PlainPyMC(hb.GLAD(), _HYPER), QUIZZES),
    # Plain PyMC needs most of the two minutes for Hyper-DARE at a tenth of the default rounds.
    "hyper-dare": Work(Ours(hb.DARE(), hyper=_FEW_ROUNDS), PlainPyMC(hb.DARE(), _FEW_ROUNDS), QUIZZES),
}


class Bench:
    """Runs contenders one at a time in a process that can be stopped, and remembers their results."""

    def __init__(self) -> None:
        self._results: dict[tuple[Contender, str], Result | None] = {}
        self._small = hb.simulate.from_model(hb.OneCoin(), n_workers=8, n_questions=12).answers.to_frame()
        self._start()

    def _start(self) -> None:
        self.pool = multiprocessing.get_context("spawn").Pool(1)
        self._warm: set[Contender] = set()

    def run(self, contender: Contender, name: str, frame: pd.DataFrame, limit: float | None) -> Result | None:
        if (contender, name) not in self._results:
            if contender not in self._warm:
                self.pool.apply(contender, (self._small,))
                self._warm.add(contender)
            try:
                self._results[contender, name] = self.pool.apply_async(contender, (frame,)).get(limit)
            except multiprocessing.TimeoutError:
                self._results[contender, name] = None
                self.pool.terminate()
                self._start()
        return self._results[contender, name]


def _measure(bench: Bench, title: str, data: list[hb.datasets.Dataset]) -> list[dict[str, object]]:
    work, rows, overruns = WORKS[title], [], 0
    for dataset in data:
        if dataset.name not in work.sets or dataset.answers.n_answers < work.least_answers:
            continue
        frame, truth = dataset.answers.to_frame(), dataset.truth
        peer = bench.run(work.peer, dataset.name, frame, LIMIT) if overruns < 2 else None
        overruns = 0 if peer else overruns + 1
        row: dict[str, object] = {"work": title, "set": dataset.name}
        for side, result in {"our": bench.run(work.ours, dataset.name, frame, None), "peer": peer}.items():
            seconds, labels, ess, converged = result or Result(np.nan, truth.iloc[:0])
            accuracy = (labels.reindex(truth.index) == truth).mean() if result else np.nan
            row |= {f"{side}_seconds": seconds, f"{side}_ess": ess, f"{side}_accuracy": accuracy}
            row[f"{side}_converged"] = converged and result is not None
        rows.append(row)
        print(*(f"{v:.4g}" if isinstance(v, float) else v for v in row.values()), flush=True)
    return rows


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """A row a work. Ratios are of ESS a second where the peer samples, and otherwise of time."""
    ratio = table.peer_seconds / table.our_seconds * (table.our_ess / table.peer_ess).fillna(1)
    both = table.assign(ratio=ratio).dropna(subset="ratio").groupby("work", sort=False)
    return both.agg(
        sets=("set", "size"),
        ratio=("ratio", lambda r: np.exp(np.log(r).mean())),
        worst=("ratio", "min"),
        our_accuracy=("our_accuracy", "mean"),
        peer_accuracy=("peer_accuracy", "mean"),
        peer_converged=("peer_converged", "sum"),
    ).join(table.groupby("work").agg(we_converged=("our_converged", "sum"), of=("set", "size")))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--sets", nargs="+", choices=QUIZZES + CROWDS, default=QUIZZES + CROWDS)
    parser.add_argument("--out", type=Path, default=Path("results/speed.csv"))
    options = parser.parse_args(arguments)
    data = sorted(map(hb.datasets.load, options.sets), key=lambda dataset: dataset.answers.n_answers)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    bench, rows = Bench(), []
    for title in options.only:
        rows += _measure(bench, title, data)
        pd.DataFrame(rows).to_csv(options.out, index=False, float_format="%.5g")
    bench.pool.terminate()
    print(summary(pd.DataFrame(rows)).round(3).to_string())


if __name__ == "__main__":
    main()
