import json
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import funcform as ff
from funcform.data.uploads import save_upload
from funcform.session import recent
from funcform.session.history import Edit
from funcform.session.sources import FileSource, ReadingOptions
from funcform.session.steps import LeaveOut
from funcform.session.story import story_list
from tests.session.helpers import assert_code_agrees, edit, run

WORK = Path("work.json")
VERSION_1 = Path(__file__).with_name("version_1.json")


def an_afternoon(editor):
    editor.filter("displ", "<=", "6.2")
    editor.leave_out(3)
    editor.merge("fl", {"petrol": ["p", "r"]})
    editor.filter("fl", "in", ["petrol", "d"])
    editor.relevel("drv", "r")
    editor.formula = "log(hwy) ~ log(displ) + drv + fl + cyl"
    editor.pin()
    editor.set_kind("cyl", "factor")
    editor.pin()
    editor.restore(0)
    editor.drop("fl")
    editor.undo()
    return editor


def by_hand(mpg):
    rows = mpg[mpg.displ <= 6.2].drop(index=3).query("fl in ['p', 'r', 'd']")
    rows = rows.assign(
        fl=rows.fl.where(rows.fl == "d", "petrol"), drv=ff.fct_relevel(rows.drv, "r")
    )
    return ff.lm("log(hwy) ~ log(displ) + drv + fl + cyl", rows)


def assert_holds_the_afternoon(editor, mpg):
    pd.testing.assert_series_equal(editor.fit.coef, by_hand(mpg).coef)
    assert editor.comparison().n_coef.tolist() == [6, 8]
    editor.redo()
    assert editor.formula == "log(hwy) ~ log(displ) + drv + cyl"
    for _ in range(11):
        editor.undo()
    assert (editor.formula, editor.current.pins) == ("hwy ~ 1", ())
    pd.testing.assert_frame_equal(editor.data, mpg)


def test_steps_model_pins_and_undo_are_resumed(mpg):
    an_afternoon(edit(mpg, "hwy", WORK))
    resumed = edit(mpg[mpg.columns[::-1]], "hwy", WORK)
    assert resumed.news == ("Resumed 10 steps.",)
    assert_holds_the_afternoon(resumed, mpg[mpg.columns[::-1]])


def test_a_version_1_file_opens_whole(mpg):
    """The file was written by `an_afternoon`, and is never to be written again."""
    shutil.copy(VERSION_1, WORK)
    assert_holds_the_afternoon(edit(mpg, "hwy", WORK), mpg)


def test_the_file_holds_no_rows_and_no_code(mpg):
    an_afternoon(edit(mpg, "hwy", WORK))
    text = WORK.read_text()
    assert json.loads(text)["version"] == 1
    assert [word for word in ("audi", "ff.", "data[", "2008") if word in text] == []


def test_steps_are_replayed_on_new_rows_and_the_same_row_stays_out(mpg):
    an_afternoon(edit(mpg, "hwy", WORK))
    new = mpg.iloc[100:140].assign(hwy=lambda rows: rows.hwy + 1, year=np.nan)
    grown = pd.concat([new.set_axis(range(1000, 1040)), mpg])
    resumed = edit(grown.reset_index(drop=True), "hwy", WORK)
    pd.testing.assert_series_equal(resumed.fit.coef, by_hand(grown).coef)
    assert "had 234 rows and now has 274" in resumed.news[0]
    assert resumed.skipped == []
    assert_code_agrees(resumed, grown.reset_index(drop=True))


def test_a_step_that_no_longer_applies_is_named_and_kept(mpg):
    an_afternoon(edit(mpg, "hwy", WORK))
    fewer = mpg[(mpg.index != 3) & (mpg.fl != "p")]
    resumed = edit(fewer, "hwy", WORK)
    assert resumed.skipped == ["Leave out 1 row (skipped: the table no longer has such a row.)"]
    assert resumed.fit.n == len(fewer.query("displ <= 6.2 and fl in ['r', 'd']"))
    assert_code_agrees(resumed, fewer)
    resumed.undo()
    resumed.redo()
    assert_holds_the_afternoon(edit(mpg, "hwy", WORK), mpg)


def test_a_model_that_new_rows_break_can_be_mended_step_by_step(six):
    edit(six, "y", WORK).formula = "log(y) ~ log(x)"
    resumed = edit(pd.concat([six, pd.DataFrame({"x": [0, 1], "y": [1, 0]})]), "y", WORK)
    resumed.filter("x", ">", 0)
    resumed.filter("y", ">", 0)
    assert (resumed.formula, resumed.fit.n) == ("log(y) ~ log(x)", 6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "x,y\n1,2", "not a funcform session"),
        (lambda text: '{"cells": []}', "not a funcform session"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (lambda text: text.replace('"formula"', '"link": "a", "formula"'), "later funcform"),
        (lambda text: text.replace('"relevel"', '"shuffle"'), "later funcform"),
        (lambda text: text.replace('"6.2"', "[6.2]"), "damaged.*bound"),
        (lambda text: text.replace('"<="', '"=<"'), "damaged.*rule must be"),
        (lambda text: text.replace("log(displ)", "exit(displ)"), "damaged.*exit"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left_alone(mpg, spoil, message):
    WORK.write_text(spoilt := spoil(VERSION_1.read_text()))
    with pytest.raises(ff.FuncformError, match=f"(?s)'work.json'.*{message}.*left as it is"):
        edit(mpg, "hwy", WORK)
    assert WORK.read_text() == spoilt


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="trans"), "lacks 'trans'"),
        (lambda table: table.assign(extra=1), "gained 'extra'"),
        (lambda table: table.astype({"cyl": str}), "'cyl' held numbers and now holds text"),
    ],
)
def test_a_table_with_other_columns_is_refused(mpg, change, message):
    shutil.copy(VERSION_1, WORK)
    with pytest.raises(ff.FuncformError, match=message):
        edit(change(mpg), "hwy", WORK)
    assert WORK.read_bytes() == VERSION_1.read_bytes()


def test_a_failed_write_leaves_the_file_whole_and_the_step_in_place(six, monkeypatch):
    editor = edit(six, "y", WORK)
    editor.add("x")
    before = WORK.read_bytes()

    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.warns(ff.FuncformWarning, match="Not saved.*No space"):
            editor.filter("x", ">", 1)
    assert (WORK.read_bytes(), os.listdir(), editor.fit.n) == (before, [WORK.name], 5)
    editor.pin()
    assert (editor.saving_problem, edit(six, "y", WORK).fit.n) == ("", 5)


def test_a_place_that_cannot_be_written_is_refused_at_once(six):
    Path("taken").touch()
    for place in ("taken/work.json", "."):
        with pytest.raises(ff.FuncformError, match="directory"):
            edit(six, "y", place)


def test_two_workbenches_on_one_file_lose_nothing(six):
    first, second = edit(six, "y", WORK), edit(six, "y", WORK)
    first.add("x")
    with pytest.warns(ff.FuncformWarning, match="now saves in work-2.json"):
        second.add("log(x)")
    assert [edit(six, "y", name).formula for name in (WORK, "work-2.json")] == [
        "y ~ x",
        "y ~ log(x)",
    ]


def test_the_same_call_resumes_and_a_changed_one_is_a_step(six):
    edit(six, "y", WORK).formula = "log(x) ~ y"
    assert edit(six, "y", WORK).formula == edit(six, None, WORK).formula == "log(x) ~ y"
    changed = edit(six, "x", WORK)
    assert changed.formula == "x ~ 1"
    changed.undo()
    assert edit(six, "x", WORK).formula == "log(x) ~ y"


def test_weights_that_are_added_to_the_call_keep_the_formula(six):
    edit(six, "y", WORK).add("x")
    weighted = edit(six, "y", WORK, weights="x")
    assert_allclose(weighted.fit.coef, np.polyfit(six.x, six.y, 1, w=six.x**0.5)[::-1])
    weighted.formula = "y ~ log(x)"
    assert edit(six, "y", WORK, weights="x").formula == "y ~ log(x)"


def test_with_no_file_it_starts_afresh_and_offers_the_earlier_work(mpg, cars):
    an_afternoon(edit(mpg, "hwy"))
    edit(mpg, "hwy").add("year")
    assert edit(cars, "dist").earlier == edit(mpg.assign(hwy=-mpg.hwy), "hwy").earlier == ()
    assert len(edit(pd.concat([mpg, mpg.head(9).assign(hwy=1)]), "hwy").earlier) == 2
    again = edit(mpg, "hwy")
    assert (again.formula, os.listdir()) == ("hwy ~ 1", [])
    assert str(again.earlier[0]).endswith("1 step: hwy ~ year")
    again.resume(1)
    assert_holds_the_afternoon(again, mpg)


def test_resumed_work_moves_into_a_new_named_file_and_never_over_other_work(six):
    edit(six, "y").add("x")
    edit(six, "y", WORK).resume()
    assert edit(six, "y", WORK).formula == "y ~ x"
    (busy := edit(six, "y", "other.json")).add("log(x)")
    busy.resume()
    assert (busy.formula, edit(six, "y", "other.json").formula) == ("y ~ x", "y ~ log(x)")


def test_only_the_latest_are_kept_and_for_their_owner_alone(six):
    for power in range(2, recent.MOST_KEPT + 5):
        (editor := edit(six, "y")).add(f"I(x^{power})")
    for _ in range(3):
        edit(six, "y").add("x")
    kept = [each.session.state.model.formula for each in edit(six, "y").earlier]
    assert (len(kept), kept.count("y ~ x"), kept[-1]) == (recent.MOST_KEPT, 1, "y ~ I(x^6)")
    assert editor.session_path.is_relative_to(os.environ["JUPYTER_DATA_DIR"])
    modes = [
        stat.S_IMODE(p.stat().st_mode) for p in (editor.session_path, editor.session_path.parent)
    ]
    assert modes == [0o600, 0o700]


def test_an_upload_replaces_nothing_and_stays_in_the_folder(folder):
    Path("a.csv.gz").write_text("mine")
    names = ["a.csv.gz", "a.csv.gz", "../up/a.csv.gz", "..\\a.csv.gz"]
    assert {save_upload(name, b"new") for name in names} == {folder / "a-2.csv.gz"}
    assert Path("a.csv.gz").read_text() == "mine"


def test_an_uploads_code_and_session_work_after_the_folder_moves(six, folder, monkeypatch):
    path = save_upload("six.csv", six.assign(é=1).to_csv(index=False).encode("cp1252"))
    editor = edit(session=WORK)
    editor.open_source(FileSource(str(path), ReadingOptions(encoding="cp1252")))
    editor.formula = "y ~ x"
    monkeypatch.chdir(folder.rename(folder.with_name("moved")))
    resumed = edit(session=WORK)
    assert 'data = ff.read_table("six.csv", encoding="cp1252")' in resumed.code()
    assert_allclose(run(resumed)["fit"].coef, [0.4, 1.314286], rtol=1e-6)
    fewer = six.assign(é=1).head(4)
    assert_code_agrees(edit(fewer, session=WORK), fewer)


def test_an_empty_workbench_offers_the_work_on_this_folders_uploads(six, tmp_path, monkeypatch):
    editor = edit()
    editor.open_source(FileSource(str(save_upload("six.csv", six.to_csv(index=False).encode()))))
    editor.add("x")
    (again := edit()).resume()
    assert again.formula == "y ~ x"
    monkeypatch.chdir(tmp_path)
    assert edit().earlier == ()


def test_opening_another_file_leaves_the_named_session_alone(six, cars):
    (editor := edit(six, "y", WORK)).add("x")
    editor.open_source(FileSource(str(save_upload("c.csv", cars.to_csv(index=False).encode()))))
    editor.add("speed")
    assert (editor.formula, edit(six, "y", WORK).formula) == ("dist ~ speed", "y ~ x")


def test_the_story_counts_lost_rows_and_lists_a_suggestions_reasons(cars):
    editor = edit(cars, "dist")
    editor.filter("speed", ">", 4)
    editor.leave_out(0)
    reasons = editor.suggest().steps
    story = story_list(editor.project, editor.session)
    assert "<li>Keep speed &gt; 4 (2 rows lost)</li><li>Leave out row 2</li>" in story
    assert story.count("<li>") == 3 + len(reasons)


def test_the_manuals_example_of_the_format_opens():
    page = (Path(__file__).parents[2] / "docs/sessions.md").read_text("utf-8")
    WORK.write_text(page.partition("```json")[2].partition("```")[0])
    editor = edit(session=WORK)
    editor.redo()
    assert (editor.formula, editor.fit.n, len(editor.current.pins)) == ("dist ~ speed", 48, 1)


def test_twins_that_were_left_out_are_each_found_again(six):
    data = pd.concat([six, six.tail(1), six.tail(1)], ignore_index=True)
    edit(data, "y", WORK).commit(Edit(steps=(LeaveOut.of(data, [5, 6]),)))
    assert edit(data[::-1], "y", WORK).data.x.tolist() == [6, 5, 4, 3, 2, 1]


def test_a_column_that_nothing_uses_may_change_its_kind(six):
    edit(six.assign(remark=np.nan), "y", WORK).add("x")
    assert edit(six.assign(remark="late"), "y", WORK).formula == "y ~ x"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.data())
def test_a_file_with_any_one_value_spoilt_opens_or_is_refused(mpg, data):
    text = VERSION_1.read_text()
    start, end = data.draw(st.sampled_from([m.span() for m in re.finditer(r'".*?"|\d+', text)]))
    other = data.draw(st.sampled_from(['""', '"hwy"', '"é"', "-1", "1e99", "null", "[]", "{}"]))
    WORK.write_text(text[:start] + other + text[end:], "utf-8")
    with suppress(ff.FuncformError):
        editor = edit(mpg, "hwy", WORK)
        assert editor.code().startswith("import")
        editor.comparison()
