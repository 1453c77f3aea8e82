"""Files that earlier versions wrote still open whole.

Never rewrite a file here. After adding a model, run this module as a script: it writes only those that are
missing, each from simulated answers and with a JSON note of what its fit said at the time.
"""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.result.saved.container import FORMAT_VERSION
from hyperbayes.result.saved.models import CLASSES

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("version_*/*.nc"))
MODELS = [name for name in CLASSES if name in hb.__all__]


def tables(fit):
    found = {
        "answers": fit.answers.to_frame().map(repr),
        "probabilities": fit.probabilities.to_frame(),
        "workers": fit.workers,
        "questions": fit.questions.drop(columns="tied"),
        "k_evidence": fit.k_evidence,
        "first_stage": fit.first_stage and fit.first_stage.probabilities.to_frame(),
    }
    return {
        name: table.to_csv(lineterminator="\n", float_format="%.7g")
        for name, table in found.items()
        if table is not None
    }


def settings(fit):
    return {
        "model": fit.model.name,
        **fit.model.describe(),
        "method": fit.method,
        "seed": fit.seed,
        "hyper": fit.hyper and [fit.hyper.k, fit.hyper.rounds],
        "problems": list(fit.diagnostics.problems),
        "versions": dict(fit.versions),
    }


def test_every_model_has_a_file():
    assert set(MODELS) <= {path.stem for path in FILES}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_file_says_what_it_said(path):
    fit, then = hb.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert settings(fit).items() >= then["settings"].items()
    now = tables(fit)
    for name, text in then["tables"].items():
        old, new = (pd.read_csv(io.StringIO(csv)) for csv in (text, now[name]))
        pd.testing.assert_frame_equal(new[old.columns], old, atol=1e-5)
    assert fit.idata.posterior["accuracy"].sizes["worker"] == len(fit.workers)


def own_model(rows):
    import pymc as pm

    ability = pm.Normal("ability", 1, 1, dims="worker")
    difficulty = pm.Normal("difficulty", 0, pm.HalfNormal("spread", 1), dims="question")
    return pm.math.sigmoid(ability[rows.worker] - difficulty[rows.question])


def write_missing():
    crowd = hb.simulate.few_experts(3, 1.0, n_workers=5, n_questions=8, n_choices=3)
    table = crowd.answers.to_frame()
    ids = [7, "007", "田中", ("team", 2), pd.Timestamp("2024-05-01")]
    table["worker"] = [ids[code] for code in crowd.answers.codes.worker]
    answers = hb.Answers.from_long(table, choices="shared")
    cases = {name: {"model": getattr(hb, name)()} for name in MODELS} | {
        "map": {"model": hb.DawidSkene(prevalence=[1, 2, 3]), "method": "map"},
        "subtypes": {"model": hb.PooledDawidSkene(subtypes=2)},
        "hyper": {"model": hb.GLAD(), "hyper": hb.HyperQuestions("auto", rounds=2)},
        "own_model": {"model": hb.Custom(own_model)},
    }
    for name, options in cases.items():
        path = HERE / f"version_{FORMAT_VERSION}" / f"{name}.nc"
        if not path.exists():
            fit = hb.fit(answers, gold=crowd.truth[:1], seed=3, draws=5, chains=2, ci_prob=0.8, **options)
            fit.save(path)
            note = json.dumps({"settings": settings(fit), "tables": tables(fit)}, ensure_ascii=False, indent=1)
            path.with_suffix(".json").write_text(note + "\n", "utf-8")


if __name__ == "__main__":
    write_missing()
