import numpy as np
import pytest

import hyperbayes as hb


@pytest.mark.parametrize("use_truth", [False, True])
def test_each_cell_is_one_answer(fit, crowd, use_truth):
    target = crowd.truth[:15] if use_truth else fit.labels
    ax = hb.plot.answers(fit, truth=target if use_truth else None)
    rows, columns = ([text.get_text() for text in texts] for texts in (ax.get_yticklabels(), ax.get_xticklabels()))
    table = crowd.answers.to_frame()
    table["agrees"] = (table["answer"] == table["question"].map(target)).astype(float)
    expected = table.pivot(index="worker", columns="question", values="agrees").loc[rows, columns]
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), expected)
    assert sorted(columns) == list(target.index)
    assert fit.workers["accuracy"][rows].is_monotonic_decreasing
    assert expected.mean().is_monotonic_decreasing


def test_a_large_sparse_table_is_pooled_into_cells_that_hold_answers(large):
    picture = hb.plot.answers(large).images[0].get_array()
    assert picture.size < large.answers.n_answers
    assert picture.mask.mean() < 0.15
    assert picture[:5].mean() > picture[-5:].mean() + 0.3
