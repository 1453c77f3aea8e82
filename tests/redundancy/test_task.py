import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hyperbayes.redundancy import Task


def tagged(*sentences):
    tags = [sentence.split() for sentence in sentences]
    return [["word"] * len(row) for row in tags], tags


def test_macro_f1_is_over_the_classes_of_the_test_set():
    task = Task(np.eye(3), list("abc"), np.eye(4), list("aaab"))
    assert task.score(list("acbb")) == pytest.approx((2 / 4 + 2 / 3) / 2)


def test_numbers_held_as_objects_are_classes():
    y = np.array([3, 5], dtype=object)
    task = Task(np.eye(2), y, np.eye(2), y)
    assert task.score(task.classes) == 1


def test_an_entity_counts_only_when_whole():
    data = tagged("B-PER I-PER O B-LOC", "B-PER O B-LOC I-LOC")
    task = Task(*data, *data)
    # PER: one cut short, one begun with I, which counts. LOC: one right, one of a type the test set lacks.
    _, predicted = tagged("B-PER O O B-LOC", "I-PER O B-ORG I-ORG")
    assert task.score(predicted) == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert task.score(tagged("O O O O", "O O O O")[1]) == 0


def test_sentences_become_a_question_a_token_and_back():
    data = tagged("B-X I-X O", "O", "O B-Y")
    task = Task(*data, *data)
    items = np.array([2, 0])
    truth, lengths = task.questions(items)
    assert task.classes.tolist() == ["O", "B-X", "I-X", "B-Y", "I-Y"]
    assert (truth.tolist(), lengths.tolist()) == ([0, 3, 1, 2, 0], [2, 3])
    assert task.training_set(items, truth) == ([data[0][2], data[0][0]], [data[1][2], data[1][0]])


@pytest.mark.parametrize("form", [np.array, list, sparse.coo_matrix, lambda x: pd.DataFrame(x, index=[2, 0, 1])])
def test_items_are_taken_by_position_in_any_container(form):
    x, y = form([[1], [2], [3]]), pd.Series([False, True, True], index=[2, 1, 0])
    task = Task(x, y, x, y)
    items = np.array([2, 0])
    taken, labels = task.training_set(items, task.questions(items)[0])
    assert np.ravel(taken.toarray() if sparse.issparse(taken) else taken).tolist() == [3, 1]
    assert labels.tolist() == [True, False]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ((np.eye(3), np.eye(2), [0, 1, 0], [0, 1]), "The order is"),
        ((np.eye(2), np.eye(2), np.eye(2), [0, 1]), "one-hot"),
        ((np.eye(2), ["a", np.nan], np.eye(2), ["a", "b"]), r"no label at positions \[1\]"),
        ((np.eye(2), [0.5, 1.5], np.eye(2), [0, 1]), "not measurements"),
        ((np.eye(2), [7, 7], np.eye(2), [7, 7]), "two classes"),
        ((np.eye(2), [0, 1], np.eye(2), ["0", "1"]), "Code both alike"),
        ((*tagged("S-PER"), *tagged("B-PER")), "S-PER"),
        ((*tagged("B-PER"), *tagged("O")), "no entity"),
        ((["Ada sang"], [["B-PER", "O"]], *tagged("B-PER")), "one tag a token"),
    ],
)
def test_bad_data_is_refused(parts, message):
    with pytest.raises(ValueError, match=message):
        Task(*parts)
