import itertools

import matplotlib.pyplot as plt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

import hyperbayes as hb
from hyperbayes.plot.text import short

PLOTS = [hb.plot.workers, hb.plot.questions, hb.plot.answers, hb.plot.confusion]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text("ab猫", max_size=30), unique=True, max_size=12))
def test_different_ids_stay_different_and_short(ids):
    texts = short(ids, 8)
    assert len(set(texts)) == len(ids)
    assert all(len(text) <= 8 + len(" #12") for text in texts)


def test_ids_that_print_alike_are_told_apart():
    assert len(set(short([7, "7", "a\nb", "a b"]))) == 4


@pytest.mark.filterwarnings("error")  # matplotlib warns of each letter that its fonts lack
@pytest.mark.parametrize("plot", PLOTS)
def test_dollars_and_japanese_are_drawn_as_they_are(awkward, plot):
    ax = plot(awkward)
    ax.figure.canvas.draw()
    theirs = [text for text in ax.figure.findobj(Text) if "$" in text.get_text()]
    assert theirs
    assert not any(text.get_parse_math() for text in theirs)


@pytest.mark.filterwarnings("error")
def test_names_in_a_legend_stay_text(fit, crowd):
    ax = hb.plot.calibration({"$\\frac{$": fit, "_投票": fit}, crowd.truth)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$\\frac{$", "_投票"]


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("data", ["awkward", "large"])
def test_labels_neither_overlap_nor_crowd_out_the_plot(request, data, plot):
    ax = plot(request.getfixturevalue(data))
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.get_yticklabels() if text.get_text()]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))
    assert ax.get_position().width > 0.5


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_draws_on_the_given_axes_and_changes_no_setting(awkward, plot):
    _, ax = plt.subplots()
    before = dict(plt.rcParams)
    assert plot(awkward, ax=ax) is ax
    assert ax.has_data()
    assert len(plt.get_fignums()) == 1
    assert dict(plt.rcParams) == before
    with pytest.raises(ValueError, match="needs the result of"):
        plot(awkward.answers)
