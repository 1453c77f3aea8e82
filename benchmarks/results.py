"""`python -m benchmarks.results [MODEL ...]`: tables, plots and the report on facts, against the fit."""

import io
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import hyperbayes as hb


def timed(function, *args):
    started = time.process_time()
    value = function(*args)
    return time.process_time() - started, value


def drawn(plot, fit):
    getattr(hb.plot, plot)(fit).figure.savefig(io.BytesIO())


def main(models):
    answers = hb.datasets.load("facts").answers
    for name in models or ["Crowd"]:
        fitted = partial(hb.fit, model=getattr(hb, name)(), progress=False)
        fitted(answers.select(questions=answers.questions[:50]))  # so that compiling is not counted as fitting
        seconds, fit = timed(fitted, answers)
        print(f"{name}: the fit took {seconds:.1f} s of CPU")
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "fit.nc")
            tasks = {
                "report, with its imports": lambda fit: hb.report(fit, Path(folder, "report.html")),
                **{table: attrgetter(table) for table in ("labels", "workers", "questions", "idata")},
                **{f"plot.{p}": partial(drawn, p) for p in ("workers", "questions", "answers", "confusion")},
                "save": partial(hb.Fit.save, path=saved),
                "load": lambda _, saved=saved: hb.load(saved),
            }
            for task, function in tasks.items():
                taken, _ = timed(function, replace(fit))  # a copy that has worked nothing out yet
                print(f"  {task:<26}{taken:6.2f} s  {taken / seconds:.3f} of the fit")


if __name__ == "__main__":
    main(sys.argv[1:])
