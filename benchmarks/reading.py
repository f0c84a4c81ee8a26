"""read_table beside pandas, on tables with skewed numbers, text, dates and gaps."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import funcform as ff
from benchmarks.timing import report, seconds


def sales(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order": np.arange(rows),
            "day": np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
            "shop": rng.choice([f"Shop {number}" for number in range(100)], rows),
            "items": rng.poisson(3, rows),
            "price": rng.lognormal(3, 1, rows).round(2),
            "score": np.where(rng.random(rows) < 0.05, np.nan, rng.normal(size=rows)),
        }
    )


def run() -> None:
    dialects = {"CSV": {}, "CSV with decimal commas": {"sep": ";", "decimal": ","}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sales.csv"
        for rows in (50, 50_000, 1_000_000):
            for name, dialect in dialects.items():
                sales(rows).to_csv(path, index=False, **dialect)
                ours = seconds(partial(ff.read_table, path))
                theirs = seconds(partial(pd.read_csv, path, parse_dates=["day"], **dialect))
                report(f"`read_table`, {name}", rows, ours, "`pandas.read_csv`", theirs)
