import pandas as pd
import pytest

import hyperbayes as hb


def rows(answers):
    return answers.to_frame().to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("worker,p,q\na,x,y\nb,x,x\n", ["p", "q"]),
        (",rater_1,rater_2\np,x,y\nq,x,x\n", ["p", "q"]),
        ("photo,rater A,rater B\np,x,y\nq,x,x\n", ["p", "q"]),
        ("name,Q1,Q2\na,x,y\nb,x,x\n", ["Q1", "Q2"]),
        ("rater1,rater2\nx,y\ny,x\n", [0, 1]),
    ],
)
def test_headers_tell_which_way_a_wide_table_runs(write, text, questions):
    answers = hb.read_answers(write(text))
    assert (answers.questions.tolist(), answers.n_answers) == (questions, 4)


@pytest.mark.parametrize("corner", ["", "id", "photo"])
def test_an_unclear_direction_is_asked_about(write, corner):
    path = write(
        f"{corner},ann,bo\n1,1,2\n2,2,2\n3,1,1\n" if corner != "photo" else "photo,ann,bo\np,1,2\nq,2,2\nr,1,1\n"
    )
    with pytest.raises(ValueError, match='rows="question" or rows="worker"'):
        hb.read_answers(path)
    assert hb.read_answers(path, rows="question").workers.tolist() == ["ann", "bo"]
    assert hb.read_answers(path, rows="worker").questions.tolist() == ["ann", "bo"]


def test_a_long_table_with_unusual_headers_is_never_read_as_wide(write):
    path = write("question,who,bird\np,ann,x\np,bo,y\nq,ann,x\nq,bo,x\n")
    with pytest.raises(ValueError, match="worker="):
        hb.read_answers(path)
    assert hb.read_answers(path, worker="who", answer="bird").n_answers == 4


def test_a_constant_column_is_not_a_worker(cases, write):
    path = write((cases / "wide.csv").read_text().replace("\n", ",spring\n"))
    with pytest.raises(ValueError, match="'spring' holds values unlike"):
        hb.read_answers(path)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("-2 1.0 1", [-2, 1]),
        ("0.5 1", [0.5, 1.0]),
        ("TRUE false", [False, True]),
        ("01 1", ["01", "1"]),
        ("N/A no", ["N/A", "no"]),
    ],
)
def test_labels_get_the_type_that_they_spell(write, cells, labels):
    text = "question,worker,answer\n" + "".join(f"1,{i},{cell}\n" for i, cell in enumerate(cells.split()))
    assert repr(hb.read_answers(write(text)).labels.tolist()) == repr(labels)


def test_a_list_of_answer_columns_makes_a_question_of_each(write):
    answers = hb.read_answers(write("item,rater,adult,ringed\n1,a,yes,no\n"), answer=["adult", "ringed"])
    assert rows(answers) == [["1/adult", "a", "yes"], ["1/ringed", "a", "no"]]


def test_files_of_different_formats_and_shapes_join(write, tmp_path):
    pd.DataFrame({"item": [1], "rater": [7], "rating": [1]}).to_parquet(tmp_path / "a.parquet")
    paths = [tmp_path / "a.parquet", write("question,007,bo\n1,1,2\n2,2,\n")]
    expected = [[1, "007", 1], [1, "7", 1], [1, "bo", 2], [2, "007", 2]]
    assert rows(hb.read_answers(paths)) == rows(hb.read_answers([*paths[::-1], paths[0]])) == expected


def test_files_without_a_worker_column_are_a_worker_each(write):
    paths = [write(f"item,label\n1,{label}\n", f"{name}/labels.csv") for name, label in (("ann", "x"), ("bo", "y"))]
    assert hb.read_answers(paths).workers.tolist() == list(map(str, paths))


def test_one_persons_two_batches_stay_one_worker(write):
    paths = [write(f"item,annotator,label\n{i},1,x\n", f"batch{i}.csv") for i in (1, 2)]
    assert hb.read_answers(paths).workers.tolist() == [1]
    assert hb.read_answers(paths, worker="file").workers.tolist() == ["batch1", "batch2"]


def test_long_and_wide_arguments_do_not_mix(cases):
    with pytest.raises(ValueError, match="one kind"):
        hb.read_answers(cases / "long.csv", answer="answer", rows="worker")


def test_an_answer_key_and_a_majority_column_are_not_workers(write):
    answers = hb.read_answers(write("worker,Q1,Q2\nKEY,A,B\nann,A,C\n"))
    assert (answers.workers.tolist(), answers.gold, answers.set_aside) == (
        ["ann"],
        None,
        {"in the answer key": 2},
    )
    assert hb.read_answers(write("no,coder1,coder2,majority\n1,1,1,1\n2,2,2,2\n")).n_workers == 2


def test_an_id_column_is_the_question_only_if_it_repeats(write):
    assert hb.read_answers(write("id,annotator,label\n1,a,x\n1,b,x\n")).n_questions == 1
    with pytest.raises(ValueError, match="question="):
        hb.read_answers(write("id,photo,annotator,label\n1,p,a,x\n2,p,b,x\n"))


def test_workers_that_differ_in_case_are_pointed_out(write):
    assert "kept apart: 'Ann', 'ann'" in repr(hb.read_answers(write("item,rater,label\n1,Ann,x\n2,ann,y\n")))
