"""The two tables that the notebooks analyse."""

import pandas as pd

from funcform.data.bundled import bundled_folder
from funcform.data.factors import fct_rev

_DIAMOND_GRADES = {
    "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
    "color": ["D", "E", "F", "G", "H", "I", "J"],
    "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
}


def cars() -> pd.DataFrame:
    """Stopping distance in feet (`dist`) by `speed` in miles an hour, for 50 cars of the 1920s.

    >>> cars().shape
    (50, 2)
    """
    return pd.read_csv(bundled_folder("data") / "cars.csv")


def diamonds(clean: bool = False) -> pd.DataFrame:
    """Prices in US dollars, grades and sizes of 53,940 diamonds.

    `clean=True` drops impossible sizes, then the heaviest 1%, and orders `color` from worst to
    best, as `cut` and `clarity` are.

    >>> len(diamonds(clean=True))
    53405
    """
    table = pd.read_csv(bundled_folder("data") / "diamonds.csv")
    for name, grades in _DIAMOND_GRADES.items():
        table[name] = table[name].astype("category").cat.reorder_categories(grades, ordered=True)
    if not clean:
        return table
    table = table[(table.x > 0) & (table.y > 0) & (table.z > 0) & (table.y < 20) & (table.z < 10)]
    table = table[table.carat <= table.carat.quantile(0.99)]
    return table.assign(color=fct_rev(table.color)).reset_index(drop=True)
