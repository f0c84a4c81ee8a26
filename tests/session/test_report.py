import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from funcform.plots.svg import Figure, to_html
from funcform.views.remembered import RememberedViews
from funcform.views.shapes import shape_of
from funcform.views.view import View
from funcform.views.workspace import Workspace
from tests.awkward import awkward_table
from tests.session.helpers import edit


def sections(editor):
    """The page's markup by heading. What comes before the first is under ""."""
    page = editor.report("model.html", overwrite=True).read_text("utf-8")
    parts = re.split("<h2>(.*?)</h2>", page)
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def test_it_names_the_file_and_holds_its_warnings_the_pins_and_the_panels(mpg):
    mpg.astype({"cyl": object}).assign(cyl=["lost", *mpg.cyl[1:]]).to_csv("fuel.csv", index=False)
    with pytest.warns(ff.FuncformWarning, match="lost"):
        editor = edit(ff.read_table("fuel.csv"), "hwy")
    editor.filter("displ", "<", 6)
    editor.add("drv")
    editor.pin()
    editor.add("displ")
    page = sections(editor)
    assert "Data: fuel.csv, with 234 rows and 9 columns." in page[""]
    assert f"{(mpg.displ >= 6).sum()} rows left out by the steps" in page[""]
    assert re.search("On reading the file: .*lost", page[""])
    rows = mpg[mpg.displ < 6]
    first, second = (ff.lm(f, rows).glance() for f in ("hwy ~ drv", "hwy ~ drv + displ"))
    behind = [f"{first[score] - second[score]:.1f}" for score in ("aic", "bic")]
    assert re.findall(r">([\d.]+)</td>", page["Comparison"])[:3] == ["3", *behind]
    assert re.findall('aria-label="(.*?)"', page["Effects"]) == [
        "hwy against drv",
        "hwy against displ",
    ]
    frames = re.findall("<h3>(.*?)</h3>", page["Checks"])
    assert (frames[:2], sorted(frames)) == (["drv", "displ"], sorted(set(mpg) - {"hwy"}))
    assert "<button" not in "".join(page.values())


def test_users_text_stays_text_and_nothing_is_fetched():
    editor = edit(awkward_table().rename(columns={"log": "</script><i>"}), "unit price")
    editor.filter(2020, ">", 1.5)
    editor.formula = "log(`unit price`) ~ log(`2020`) + class + `</script><i>`"
    editor.pin()
    page = "".join(sections(editor).values())
    for expected in ("Keep 2020 > 1.5", "Parallel", "<b>x</b>", "ff.lm("):
        assert html.escape(expected) in page
    assert ("<b>x" in page, page.count("</script>")) == (False, 1)
    assert re.findall('(?:src|href)="(?!data:|#)', page) == []


@pytest.mark.parametrize(
    "formula",
    [
        "hwy ~ 1",
        "hwy ~ 0 + displ",
        "hwy ~ cyl + factor(cyl):displ",
        "log1p(hwy) ~ poly(displ, 3) * drv",
        "I(hwy / cyl) ~ I(displ * year) + class",
    ],
)
def test_any_formula_gets_a_drawn_frame_for_each_of_its_columns(mpg, formula):
    editor = edit(mpg, "hwy")
    editor.formula = formula
    frames = dict(re.findall("<h3>(.*?)</h3>(.*?)</section>", sections(editor)["Checks"], re.S))
    assert frames
    assert [name for name in editor.fit.parsed.predictors if "<svg" not in frames[name]] == []


def test_a_wide_table_says_how_many_candidates_have_no_frame():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 31))).add_prefix("v")
    checks = sections(edit(data, "v0"))["Checks"]
    assert (checks.count("<section>"), "leaves out the 18 columns" in checks) == (12, True)


def test_it_never_overwrites_unasked(six):
    Path("model.html").write_text("mine")
    with pytest.raises(ff.FuncformError, match="overwrite=True"):
        edit(six, "y").report("model.html")
    assert Path("model.html").read_text() == "mine"


def test_a_frame_is_adjusted_for_the_other_terms_and_weighted(mpg):
    editor = edit(mpg, "hwy", weights="cyl")
    editor.formula = "hwy ~ displ + drv"
    frame = sections(editor)["Checks"].split("<section>")[1]
    space = Workspace(mpg, "cyl")
    own, *others = editor.fit.parsed.terms
    view = View("displ", "hwy", adjust=tuple(others), shape=shape_of(own))
    assert to_html(Figure(RememberedViews(space, False).scene(view), (600, 360))) in frame


def test_it_names_a_step_that_was_skipped(six):
    edit(six, "y", "work.json").leave_out(0)
    assert "skipped: the table no longer has" in sections(edit(six[1:], "y", "work.json"))[""]
