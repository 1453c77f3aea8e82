import pandas as pd
import pytest

import hyperbayes as hb


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "question,truth\n1,None\n2,egret\n3,NA\n4,\n"),
        ("a.csv", "Key\n\nLabel;Item\negret;2\nNone;1\n"),
        ("a.csv", "photo,bird\n1,None\n2,egret\n2,egret\n"),
        ("a.csv", ",question,label,gold\n0,1,x,None\n1,2,y,egret\n"),
        ("a.csv", "question,label,probability\n1,None,0.9\n2,egret,0.8\n"),
        ("a.jsonl", '{"id": 1, "label": "None"}\n{"id": 2, "label": "egret"}\n'),
    ],
)
def test_every_form_of_one_key(write, name, text):
    assert hb.read_truth(write(text, name)).to_dict() == {1: "None", 2: "egret"}


def test_mappings_and_frames(write):
    known = {"p": "x", "q": "y"}
    for source in (
        write('{"p": "x", "q": "y"}', "a.json"),
        known,
        pd.Series(known),
        pd.DataFrame(known.items()),
    ):
        assert hb.read_truth(source).to_dict() == known


def test_truth_matches_answers_whose_ids_and_labels_stayed_text(write):
    answers = hb.read_answers(write("question,worker,answer\n007,a,none\n7,a,1\n"))
    assert answers.encode_truth(hb.read_truth(write("question,truth\n7,1.0\n"))).tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,truth\n1,x\n1,y\n", "1 have conflicting"),
        ("a,b,c\n1,2,3\n", "question= and truth="),
        ("p1,x\np2,y\np3,x\n", "header=False"),
        ("1,x\n2,y\n3,z\n", "header=False"),
        ("p1,x\np2,y\np3,z\n", "header=False"),
        ("question,truth\n1,\n", "no true answer"),
    ],
)
def test_errors_say_what_to_do(write, text, message):
    with pytest.raises(ValueError, match=message):
        hb.read_truth(write(text))
