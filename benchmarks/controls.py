"""Each kind of control and response in real JupyterLab, at three sizes, with nothing sent ahead."""

from pathlib import Path

from benchmarks.widgets import choose, click, drag, measure, open_page, press, time_peer
from tests.browser.lab import jupyterlab, run_in_cell

TABLES = """
import sys; sys.path.append({root!r})
from benchmarks.tables import sales, with_other_columns, with_outcomes
df = sales({n_rows})
yes_no, counts = (with_outcomes(df).drop(columns=other) for other in ("visits", "sold"))
"""
SIZES = {50: 5, 50_000: 5, 1_000_000: 1.5}
"""Each with its target."""


def sliders(table, y, fit):
    """The same moves, for any kind of response."""
    return {
        f'ff.ScatterExplorer({table}, "size", "{y}")': {
            "x power": press("x power", "<<<"),
            "Span": press("Span", "<<<"),
            "Shape": press("Shape", ">>>>"),
        },
        f'ff.ScatterExplorer({table}, "age", "{y}")': {"Adjust": click("Adjust")[:1]},
        f'ff.LevelExplorer({table}, "size", "{y}", by="kind", x_power=0)': {
            "x power": press("x power", ">>>"),
            "Merges": press("Merges", ">>>"),
        },
        f'ff.ParameterExplorer({fit} ~ log(size)", {table}))': {
            "Power": press("Power", ">>>"),
            "dragging": drag(),
        },
        f'ff.EffectExplorer({fit} ~ ns(size, 3) + age + kind", {table}))': {
            "dragging": drag(),
            "Level": press("Level", "<<<"),
        },
    }


KINDS = {
    ", a number": sliders("df", "price", 'ff.lm("log(price)'),
    ", yes or no": sliders("yes_no", "sold", 'ff.glm("sold'),
    ", a count": sliders("counts", "visits", 'ff.glm("visits'),
    "": {
        'ff.ScatterExplorer(df, "size", "price", x_power=0, y_power=0)': {
            "Robust": click("Robust")[:1]
        },
        'ff.ScatterExplorer(counts, "size", "visits")': {
            "Y axis": choose("Y axis", "log"),
            "Taken as": choose("Taken as", "Poisson", "quasi-Poisson"),
        },
        'ff.explore(with_other_columns(df, 1), "price"); w.suggest()': {
            "Form": press("Form", "<<")
        },
    },
}


def run():
    with jupyterlab() as lab:
        for n_rows, target in SIZES.items():
            page = open_page(lab, 50)
            run_in_cell(page, 1, TABLES.format(root=str(Path(__file__).parents[1]), n_rows=n_rows))
            peer = time_peer(page)
            for about, explorers in KINDS.items():
                measure(page, n_rows, peer, explorers, about, target, is_ahead=False, part="chart")
            lab.close(page)
