import base64
import dataclasses
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.reporting import parts

IDS = [
    "<script>document.title='run'</script>",
    '"><img src=x>',
    "{{ 7*7 }}",
    "田中 $a_b$",
    "007",
    "a\x01&amp;",
]
LABELS = {"A": "</td><b>", "B": "$5 or $\\frac{", "C": "猫"}


class Page(HTMLParser):
    """A page's tags, and its tables as lists of rows."""

    def __init__(self, text):
        super().__init__()
        self.text, self.tags, self.tables, self._in_cell = text, [], [], False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "table":
            self.tables.append([])
        elif tag == "tr" and "hidden" not in dict(attrs):
            self.tables[-1].append([])
        elif tag == "tr":
            self.tables[-1].append(["hidden"])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_cell:
            self.tables[-1][-1][-1] += data

    def table(self, first, second):
        (rows,) = (rows for rows in self.tables if rows[0][:2] == [first, second])
        return [row for row in rows[1:] if row[0] != "hidden"]

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)


@pytest.fixture(scope="module")
def crowd():
    crowd = hb.simulate.from_model(hb.OneCoin(), n_workers=6, n_questions=30, n_choices=3, seed=2)
    table = crowd.answers.to_frame()
    table["worker"] = table["worker"].map(dict(zip(crowd.answers.workers, IDS, strict=True)))
    table["answer"] = table["answer"].map(LABELS)
    return dataclasses.replace(crowd, answers=hb.Answers.from_long(table), truth=crowd.truth.map(LABELS))


@pytest.fixture(scope="module")
def fit(crowd):
    return hb.fit(crowd.answers, hb.DawidSkene(), gold=crowd.truth[:3], progress=False)


@pytest.fixture(scope="module")
def path(fit, crowd, tmp_path_factory):
    return hb.report(fit, tmp_path_factory.mktemp("report") / "a.html", truth=crowd.truth, title="<i>Birds</i>")


@pytest.fixture(scope="module")
def page(path):
    return Page(path.read_text("utf-8"))


def written(fit, tmp_path):
    return Page(hb.report(fit, tmp_path / "report.html").read_text("utf-8"))


def test_the_tables_are_the_fits_with_ids_and_labels_as_text(page, fit):
    workers = page.table("worker", "answers")
    assert {row[0]: row[2] for row in workers} == fit.workers["accuracy"].map("{:.3f}".format).to_dict()
    assert {row[0]: row[1] for row in page.table("question", "label")} == fit.labels.to_dict()
    assert (page.count("script"), page.count("b"), page.count("i")) == (1, 0, 0)


def test_it_needs_nothing_else_and_its_pictures_are_sound(page):
    links = [value for _, attrs in page.tags for name, value in attrs.items() if name in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    pictures = [ElementTree.fromstring(base64.b64decode(link.split(",")[1])) for link in links if link[0] == "d"]
    texts = {text for picture in pictures for text in picture.itertext()}
    assert {"田中 $a_b$", "$5 or $\\frac{", "</td><b>"} <= texts


def test_truth_adds_scores(page, fit, crowd, tmp_path):
    assert f"<dt>log loss</dt><dd>{hb.score(fit, crowd.truth)['log_loss']:.3f}" in page.text
    assert "log loss" not in written(fit, tmp_path).text


def test_flags_prevalence_and_a_failed_check_are_shown(tmp_path):
    truth = list("xy" * 20)
    answers = hb.Answers.from_wide(pd.DataFrame({"a": truth, "b": truth, "c": truth, "d": "x"}))
    page = written(hb.fit(answers, hb.DawidSkene(), method="map"), tmp_path)
    assert ["d", "leans"] in [row[:2] for row in page.table("worker", "flag")]
    assert float(page.table("choice", "prevalence")[0][1]) == pytest.approx(0.5, abs=0.02)
    sure_of_guessing = hb.OneCoin(ability=hb.Prior("Beta", alpha=1000, beta=1000))
    assert "fails to reproduce: agreement" in written(hb.fit(answers, sure_of_guessing, method="map"), tmp_path).text


def test_a_loaded_fit_gives_the_same_page(page, fit, crowd, tmp_path):
    fit.save(tmp_path / "fit.nc")
    again = hb.report(hb.load(tmp_path / "fit.nc"), tmp_path / "b.html", truth=crowd.truth, title="<i>Birds</i>")
    assert again.read_text("utf-8") == page.text


def test_a_fit_that_did_not_converge_says_so(page, crowd, tmp_path):
    with pytest.warns(hb.ConvergenceWarning):
        hasty = hb.fit(crowd.answers, hb.GLAD(), draws=5, progress=False)
    assert "did not converge" in written(hasty, tmp_path).text
    assert "did not converge" not in page.text
    assert "reproduces every statistic" in page.text


def test_a_long_table_keeps_the_most_doubtful_and_counts_the_rest(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "MOST_ROWS", 10)
    page = written(fit, tmp_path)
    assert [row[0] for row in page.table("question", "label")] == list(fit.questions["probability"].nsmallest(10).index)
    assert "The other 20 are in <code>fit.questions" in page.text


@pytest.mark.filterwarnings("error", "ignore::hyperbayes.ConvergenceWarning")
@pytest.mark.parametrize(
    ("wide", "options"),
    [
        ({"a": ["x"]}, {"model": hb.DawidSkene()}),
        ({"a": [0.12345, None], "b": [None, 2.5]}, {"model": hb.GLAD(), "method": "map"}),
        ({"a": [True, None, False], "b": [None] * 3, "c": [True, None, True]}, {"model": hb.Crowd()}),
        (
            {"a": [1, 2, 1], "b": [1, 2, 2], "c": [1, 2, 1]},
            {"model": hb.MajorityVote(), "hyper": hb.HyperQuestions("auto")},
        ),
    ],
    ids=["one answer", "no overlap", "empty row and column", "hyper"],
)
def test_awkward_fits_have_a_report(wide, options, tmp_path):
    fit = hb.fit(hb.Answers.from_wide(pd.DataFrame(wide)), draws=20, progress=False, **options)
    page = written(fit, tmp_path)
    assert {row[1] for row in page.table("question", "label")} - {""} == set(map(str, fit.labels.dropna()))
    assert not {"nan", "<NA>", "None"} & {cell for table in page.tables for row in table for cell in row}


@pytest.fixture
def browse(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/user",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def rendered(path):
        command = [chromium, *flags, "--dump-dom", path.as_uri()]
        return Page(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())

    return rendered


def test_in_a_browser_only_the_pages_own_script_runs(browse, path, page):
    shown = browse(path)
    assert shown.count("input") > 0 == page.count("input")
    assert "<title>&lt;i&gt;Birds" in shown.text
    assert shown.table("worker", "answers") == page.table("worker", "answers")


def test_in_a_browser_tables_sort_and_search(browse, page, tmp_path):
    user = """<script type="module">
        const header = (text) => [...document.querySelectorAll("th")].find((th) => th.textContent === text);
        header("accuracy").querySelector("button").click();
        const box = header("label").closest(".scroll").previousElementSibling;
        box.value = "Q2";
        box.dispatchEvent(new Event("input"));
    </script>"""
    (tmp_path / "used.html").write_text(re.sub("<meta http-equiv.*", "", page.text) + user, "utf-8")
    shown = browse(tmp_path / "used.html")
    accuracies = [row[2] for row in page.table("worker", "answers")]
    assert [row[2] for row in shown.table("worker", "answers")] == accuracies[::-1]
    assert {row[0] for row in shown.table("question", "label")} == {f"q2{i}" for i in range(10)}
