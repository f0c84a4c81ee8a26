"""Tables from R on which things go wrong in well-known ways."""

import pandas as pd

from tests.reference import from_r


def classic(name):
    table = pd.DataFrame(from_r("findings")["tables"][name]).drop(columns="_row", errors="ignore")
    return table.set_index("label").rename_axis(None) if "label" in table else table
