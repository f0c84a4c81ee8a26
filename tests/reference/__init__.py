"""The values that R gave, as written by write_expected.R."""

import json
from functools import cache
from pathlib import Path


@cache
def from_r(topic):
    return json.loads((Path(__file__).parent / "expected" / f"{topic}.json").read_text("utf-8"))
