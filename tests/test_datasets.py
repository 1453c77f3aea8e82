import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import hyperbayes as hb
from hyperbayes.datasets import download

FILES = {"label.csv": b"item,worker,label\n0,0,1\n0,1,0\n", "truth.csv": b"item,truth\n0,1\n"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder of a tiny "dog", which a loopback server offers in place of the real host."""
    folder = tmp_path / "site" / "owner" / "name" / "abc" / "with space"
    folder.mkdir(parents=True)
    manifest = {}
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
        manifest[f"crowd/dog/{name}"] = {
            "github_repository": "owner/name",
            "commit": "abc",
            "path": f"with space/{name}",
            "sha256": hashlib.sha256(content).hexdigest(),
        }
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "_manifest", lambda: manifest)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HYPERBAYES_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HYPERBAYES_DATA", raising=False)
        yield folder
        server.shutdown()


def test_a_download_is_cached(served):
    first = hb.datasets.load("dog")
    assert (first.answers.n_answers, first.truth.to_dict()) == (2, {0: 1})
    for name in FILES:
        (served / name).unlink()
    assert hb.datasets.load("Dog").answers == first.answers


def test_a_changed_file_is_refused_and_not_cached(served, tmp_path):
    (served / "label.csv").write_text("item,worker,label\n0,0,0\n")
    with pytest.raises(ValueError, match=r"SHA256"):
        hb.datasets.load("dog")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_file_that_cannot_be_had_is_named(served):
    (served / "label.csv").unlink()
    for name, file in (("dog", "crowd/dog/label.csv"), ("caries", "crowd/caries/patterns.csv")):
        with pytest.raises(ValueError, match=f"Put the file at {file}.*HYPERBAYES_DATA"):
            hb.datasets.load(name)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match=r"medicine.*zencrowd"):
        hb.datasets.load("birds")


def test_the_manifest_describes_the_real_files(real_data):
    manifest = download._manifest()
    assert len(manifest) == 2 * hb.datasets.available()["download"].sum()
    for file, row in manifest.items():
        assert hashlib.sha256((real_data / file).read_bytes()).hexdigest() == row["sha256"]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("chinese", (24, 50, 5)),
        ("english", (30, 63, 5)),
        ("it", (25, 36, 4)),
        ("medicine", (36, 45, 4)),
        ("pokemon", (20, 55, 6)),
        ("science", (20, 111, 5)),
    ],
)
def test_quizzes_have_the_papers_sizes_and_no_handles(real_data, name, shape):
    quiz = hb.datasets.load(name)
    answers = quiz.answers
    assert (answers.n_questions, answers.n_workers, *set(answers.codes.n_listed)) == shape
    assert not answers.shared
    assert answers.workers.tolist() == list(range(1, shape[1] + 1))
    assert quiz.truth.index.equals(answers.questions)


@pytest.mark.parametrize("name", [*hb.datasets.CROWDS, "facts", "anaesthesia"])
def test_crowd_sets_keep_every_row(real_data, name):
    data, path = hb.datasets.load(name), real_data / "crowd" / name / "label.csv"
    assert data.answers.n_answers == len(path.read_text().splitlines()) - 1
    assert data.answers == hb.read_answers(path)
    if name != "anaesthesia":
        assert (data.answers.encode_truth(data.truth) >= 0).sum() == len(data.truth)


def test_caries_has_a_question_for_each_tooth(real_data):
    answers = hb.datasets.load("caries").answers
    assert (answers.n_questions, answers.n_workers) == (3859, 5)
    assert answers == hb.read_answers(real_data / "crowd" / "caries" / "patterns.csv", count="n")
