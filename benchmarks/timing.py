"""Time funcform beside a peer, and print the result as a row of a Markdown table."""

import time
from collections.abc import Callable
from statistics import median

HEADER = "| What | Rows | funcform | Peer | Peer's time | Faster by | Target |\n" + "|---" * 7 + "|"


def seconds(
    run: Callable[[], object], budget: float = 1.0, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of a call, after one that warms it up. A very slow call runs only once."""
    times: list[float] = []
    while (
        not times or (sum(times) < budget and len(times) < 50) or (len(times) < 2 and times[0] < 8)
    ):
        start = clock()
        run()
        times.append(clock() - start)
    return median(times[1:] or times)


def show_time(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def report(
    what: str,
    rows: int,
    ours: float,
    peer: str = "",
    theirs: float | None = None,
    target: float = 2,
) -> None:
    """Print one row. `target` is how many times faster than the peer funcform should be."""
    cells = [what, f"{rows:,}", show_time(ours), peer, "", "", ""]
    if theirs is not None:
        ratio = theirs / ours
        verdict = f"{target:g}x" + ("" if ratio >= target else ", **missed**")
        cells[4:] = [show_time(theirs), f"{ratio:.1f}x", verdict]
    print("| " + " | ".join(cells) + " |", flush=True)


def note(sentence: str) -> None:
    """Print a row for a finding that is not a time."""
    print(f"| {sentence} | | | | | | |", flush=True)
