"""Run the benchmarks and print Markdown: python -m benchmarks [PART ...]"""

import sys
from importlib import import_module

from benchmarks.timing import HEADER

PARTS = (
    "fitting",
    "families",
    "smoothers",
    "checks",
    "choosing",
    "reading",
    "plots",
    "widgets",
    "sessions",
    "memory",
)

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"No benchmark is named {part!r}. Choose from {', '.join(PARTS)}.")
    print(f"\n### {part.capitalize()}\n\n{HEADER}", flush=True)
    import_module(f"benchmarks.{part}").run()
