"""A table whose names and levels break tools that paste text into code or markup."""

import numpy as np
import pandas as pd

LEVELS = ["$$", "$5-$9", "<b>x</b>", 'say "hi"\\']
ODD_NAME = "a`b\"'); import os #"


def awkward_table(n=240):
    rng = np.random.default_rng(0)
    x, group = rng.uniform(1, 9, n), rng.integers(0, 4, n)
    return pd.DataFrame(
        {
            2020: x,
            "class": np.array(LEVELS)[group],
            "log": rng.uniform(1, 2, n),
            ODD_NAME: rng.choice(["u", "v"], n),
            "unit price": np.exp(0.2 * group + 0.7 * np.log(x) + rng.normal(0, 0.1, n)),
        }
    )
