"""The truth step against the models' own equations."""

import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.inference.confusion.layout import by_slot, lay_out
from hyperbayes.inference.confusion.truth import expect
from hyperbayes.models.maths import NUMPY


@pytest.mark.parametrize(("k", "workers"), [(1, 3), (2, 3), (4, 16), (5, 17), (3, 3000), (9, 40), (33, 5)])
def test_e_step_gives_the_likelihood_probabilities_and_counts(k, workers):
    """Thousands of answers on a question would underflow a plain product."""
    rng, model = np.random.default_rng(k), hb.DawidSkene(confusion=0.3)
    question, worker = np.indices((12, workers)).reshape(2, -1)
    codes = hb.codes.Codes.listed(
        question,
        worker,
        rng.integers(k, size=len(worker)),
        np.full(13, k),
        n_workers=workers + 1,
        shared=True,
    )
    codes = codes.with_gold(np.array([k - 1, 0] + [-1] * 11))
    rows = np.maximum(rng.dirichlet(np.full(k, 0.3), (workers + 1, k)), 1e-18)
    draw = {"prevalence": rng.dirichlet(np.ones(k)), "confusion": rows}

    data = lay_out(codes)
    cell_worker = np.arange(workers + 1).repeat(np.diff(data.cell_start))
    table, prior = np.ones((len(cell_worker), data.width)), np.zeros(data.width)
    table[:, :k], prior[:k] = rows[cell_worker, :, data.cell_choice], draw["prevalence"]
    counts, sizes, out = np.zeros_like(table), np.zeros_like(prior), np.zeros((13, data.width))
    log_likelihood = expect(data, table, prior, counts, sizes, out)

    probabilities = model.truth_probabilities(draw, codes)
    assert log_likelihood == pytest.approx(model.log_likelihood(NUMPY, draw, codes, codes.choice).sum())
    np.testing.assert_allclose(by_slot(out, codes, 1), probabilities, atol=1e-9)
    np.testing.assert_allclose(sizes, out.sum(axis=0))
    np.testing.assert_allclose(counts, NUMPY.sum_rows(out[codes.question], data.cell, len(table)))
