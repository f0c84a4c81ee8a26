"""How processor time grows with ten times the columns, or ten times the levels."""

import os
import tempfile
import time
from functools import partial
from unittest import mock

import funcform as ff
from benchmarks.tables import many_levels, wide, wide_text
from benchmarks.timing import seconds, show_time
from funcform.analysis.columns.duplicates import near_duplicates
from funcform.analysis.columns.profile import profile_columns

HEADER = "| What | Table | Small | Large | Growth |\n" + "|---" * 5 + "|"


def quiet(share):
    """In place of a progress bar."""


ON_COLUMNS = {
    "`explore`": lambda table: ff.explore(table).close(),
    "`suggest`": lambda table: ff.suggest(table, "y", progress=quiet),
    "`rank_predictors`": lambda table: ff.rank_predictors(ff.lm("y ~ 1", table), progress=quiet),
    "`ScatterExplorer`": lambda table: ff.ScatterExplorer(table, "x0", "y").close(),
    "`lm` and `summary`": lambda table: ff.lm("y ~ x0", table).summary(),
    "`profile_columns`": profile_columns,
    "`near_duplicates`": lambda table: near_duplicates(table, list(table)),
}
fit = partial(ff.lm, "y ~ x + g")
ON_LEVELS = {
    "`lm`": fit,
    "`compare`": lambda table: ff.compare(["y ~ x", "y ~ x + g"], table, progress=quiet),
    "`lm` and `merge_path`": lambda table: ff.merge_path(fit(table), "g", quiet),
    "`lm` and `effects`": lambda table: fit(table).effects(),
    "`lm` and `anova`": lambda table: ff.anova(fit(table)),
    "`lm` and `summary`": lambda table: fit(table).summary(),
    "`LevelExplorer`, to its notices": lambda table: ff.LevelExplorer(table, "x", "y", "g").close(),
}


def time_growth(calls, make, size, unit):
    tables = make(size), make(10 * size)
    for what, call in calls.items():
        small, large = (seconds(partial(call, each), 0.5, time.process_time) for each in tables)
        print(
            f"| {what} | {size:,} and {10 * size:,} {unit} | {show_time(small)} "
            f"| {show_time(large)} | {large / small:.1f}x |",
            flush=True,
        )


def run():
    # The workbench's sessions must not push the user's own out of their data folder.
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, JUPYTER_DATA_DIR=home):
        time_growth(ON_COLUMNS, partial(wide_text, 200), 100, "text columns")
        time_growth(ON_COLUMNS, partial(wide, 200), 500, "numeric columns")
        time_growth(ON_LEVELS, many_levels, 200, "levels")
