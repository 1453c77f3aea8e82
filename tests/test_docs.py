"""Every Python example in the README and the manual runs, and every link leads somewhere."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import hyperbayes as hb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
@pytest.mark.filterwarnings("error:.*(fits|cells) failed")
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    code = examples(page)
    if "datasets.load" in code:
        request.getfixturevalue("real_data")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    script = tmp_path / "example.py"
    script.write_text(code, encoding="utf-8")
    assert runpy.run_path(str(script))["hb"] is hb
    plt.close("all")


@each_page
def test_the_links_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_names_everything_public():
    modules = [hb, hb.checks, hb.datasets, hb.plot, hb.questions, hb.redundancy, hb.simulate, hb.workers]
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    assert [name for module in modules for name in module.__all__ if name not in words] == []
