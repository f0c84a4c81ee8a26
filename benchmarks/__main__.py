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
    "controls",
    "responses",
    "sessions",
    "scaling",
    "starting",
    "memory",
)

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"No benchmark is named {part!r}. Choose from {', '.join(PARTS)}.")
    module = import_module(f"benchmarks.{part}")
    print(f"\n### {part.capitalize()}\n\n{getattr(module, 'HEADER', HEADER)}", flush=True)
    module.run()
