import numpy as np
import pytest

import hyperbayes as hb


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def ends(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 0]


def test_workers_are_the_table_in_order(fit):
    ax, table = hb.plot.workers(fit), fit.workers.sort_values("accuracy", ascending=False)
    assert names(ax) == list(table.index)
    assert ax.yaxis_inverted()
    np.testing.assert_allclose(ax.lines[0].get_xdata(), table["accuracy"])
    np.testing.assert_allclose(ends(ax), table[["accuracy_lb", "accuracy_ub"]])


def test_each_argument_changes_the_plot(fit):
    assert names(hb.plot.workers(fit, "ability", top=2)) == list(fit.workers["ability"].nlargest(2).index)
    assert names(hb.plot.workers(fit, workers=["w6", "w1"])) == ["w1", "w6"]
    narrow = hb.plot.workers(fit, ci_prob=0.5)
    assert (np.diff(ends(narrow)) < np.diff(ends(hb.plot.workers(fit)))).all()
    assert "50%" in narrow.get_xlabel()


def test_truth_adds_the_observed_accuracy(fit, crowd):
    table = crowd.answers.to_frame().query("question <= 'q20'")
    right = (table["answer"] == table["question"].map(crowd.truth)).groupby(table["worker"]).mean()
    ax = hb.plot.workers(fit, truth=crowd.truth[:20])
    np.testing.assert_allclose(ax.lines[1].get_xdata(), right[names(ax)])


def test_many_workers_become_a_curve_with_its_ends_named(large):
    ax = hb.plot.workers(large)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.sort(large.workers["accuracy"])[::-1])
    worst = large.workers["accuracy"].sort_values(ascending=False, kind="stable").index[-1]
    assert worst.split("/")[4][-1:] + "/" in ax.get_title("right").splitlines()[-1]


def test_questions_start_with_the_hardest_or_most_doubtful(fit):
    assert names(hb.plot.questions(fit))[0] == fit.questions["difficulty"].idxmax()
    assert names(hb.plot.questions(fit, "probability"))[0] == fit.questions["probability"].idxmin()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"var": "abilty"}, "'ability'; got 'abilty'"),
        ({"workers": ["w1", "zed"]}, "zed"),
        ({"top": 0}, "top must be"),
        ({"var": "ability", "truth": {"q01": "A"}}, "needs var='accuracy'"),
        ({"ax": [1, 2]}, "one matplotlib Axes"),
    ],
)
def test_mistakes_are_named(fit, options, message):
    with pytest.raises(ValueError, match=message):
        hb.plot.workers(fit, **options)
