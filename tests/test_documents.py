"""The notebooks and the manual's examples run, and the notebooks are saved fit to read."""

import doctest
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_saved_with_pictures_and_no_dead_widgets(path):
    saved = path.read_text("utf-8")
    assert "image/" in saved
    assert '"model_id"' not in saved
    assert path.stat().st_size < 1_500_000


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_without_errors_or_warnings(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []


@pytest.mark.filterwarnings("ignore::funcform.errors.FuncformWarning")
@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_a_pages_examples_run_and_its_links_lead_somewhere(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = path.read_text("utf-8"), {}
    for example in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(example, names)
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)]*)\)", page):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_shows_what_funcform_prints():
    flags = doctest.NORMALIZE_WHITESPACE
    result = doctest.testfile(str(PAGES[0]), False, optionflags=flags, encoding="utf-8")
    assert result.attempted > result.failed == 0
