import csv

import pandas as pd
import pytest

from hyperbayes.output import atomic_path, refuse_overwriting, write_csv


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise RuntimeError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("labels.csv", "old")]


def test_a_write_makes_its_folder_and_keeps_permissions(tmp_path):
    path = tmp_path / "new" / "labels.csv"
    for text in ("first", "second"):
        with atomic_path(path) as temporary:
            temporary.write_text(text)
        mode = path.stat().st_mode & 0o777
        path.chmod(0o600)
    assert (path.read_text(), mode) == ("second", 0o600)


def test_an_input_is_recognised_through_a_link(tmp_path):
    (source := tmp_path / "a.csv").touch()
    (link := tmp_path / "labels.csv").symlink_to(source)
    with pytest.raises(ValueError, match="overwrite an input"):
        refuse_overwriting([tmp_path / "other.csv", link], [source])


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame(
        {"=label": ["=1+1", "-2", "-2+3", None, "é\r=1"], "n": [-1, 2, 3, 4, 5]},
        index=pd.Index(["@a", "+b", " =c", "d", "e"], name="question"),
    )
    before = table.copy()
    write_csv(table, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as lines:
        assert list(csv.reader(lines)) == [
            ["\ufeffquestion", "'=label", "n"],
            ["'@a", "'=1+1", "-1"],
            ["'+b", "-2", "2"],
            ["' =c", "'-2+3", "3"],
            ["d", "", "4"],
            ["e", "é\r=1", "5"],
        ]
    pd.testing.assert_frame_equal(table, before)
