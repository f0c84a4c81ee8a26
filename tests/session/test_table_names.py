from types import SimpleNamespace

import polars
import pytest

import funcform as ff


@pytest.fixture
def notebook(monkeypatch):
    """The variables of a stand-in for the user's notebook."""
    shell = SimpleNamespace(user_ns={})
    monkeypatch.setattr("funcform.session.table_names.get_ipython", lambda: shell)
    return shell.user_ns


def code_for(table, **opening):
    return ff.ScatterExplorer(table, "speed", "dist", **opening).code()


@pytest.mark.parametrize("name", ["cars", "df", "data"])
@pytest.mark.parametrize("convert", [lambda table: table.copy(), polars.from_pandas])
def test_code_runs_twice_under_the_tables_own_name(notebook, cars, name, convert):
    notebook |= {"_": cars, "other": cars[::-1], name: convert(cars)}
    code = code_for(notebook[name], left_out=[48])
    for _ in range(2):
        exec(code, notebook)
        assert (notebook["fit"].n, len(notebook[name])) == (49, 50)


def test_a_name_that_has_moved_on_to_other_rows_is_not_used(notebook, cars):
    explorer = ff.ScatterExplorer(cars, "speed", "dist")
    notebook["cars"] = cars.assign(dist=cars.dist + 1)
    assert "ff.same_table(df" in explorer.code()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table[:30], "30 rows, not 50"),
        (lambda table: table.drop(columns="dist"), "no dist"),
        (lambda table: table[::-1], "rows differ"),
        (lambda table: table.assign(dist=table.dist * 2), "rows differ"),
    ],
)
def test_with_no_name_another_df_is_refused(cars, change, cause):
    code = code_for(cars)
    exec(code, {"df": cars.assign(unused=1)})
    with pytest.raises(ff.FuncformError, match=cause):
        exec(code, {"df": change(cars)})
