from unittest import mock

import pandas as pd

import funcform as ff
from funcform.session.editor import Editor


def edit(data=None, response=None, session=None, weights=None):
    """What `explore` gives, without its widgets."""
    editor = Editor()
    editor.begin(data, response, weights, session)
    return editor


def run(editor, df=None):
    """The names that the editor's code binds."""
    names = {"df": df}
    with mock.patch.object(ff, "explore"):
        exec(editor.code(), names)
    return names


def assert_code_agrees(editor, df):
    names = run(editor, df)
    pd.testing.assert_frame_equal(names["data"], editor.data, check_index_type=False)
    pd.testing.assert_series_equal(names["fit"].coef, editor.fit.coef)
