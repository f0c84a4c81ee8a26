"""Time every plot to PNG, beside what a plotnine or matplotlib user would write instead."""

import io
import tracemalloc
import warnings

import matplotlib
import numpy as np
import pandas as pd
import plotnine as p9
import statsmodels.formula.api as smf

import funcform as ff
from benchmarks.tables import sales, with_outcomes
from benchmarks.timing import report, seconds
from funcform.plots.render import to_png

matplotlib.use("Agg")
LOG_SCALES = [p9.scale_x_log10(), p9.scale_y_log10()]


def png_seconds(make):
    def draw():
        plot = make()
        if hasattr(plot, "savefig"):
            return plot.savefig(io.BytesIO(), format="png")
        return to_png(plot, dpi=100)

    with warnings.catch_warnings(action="ignore"):
        return seconds(draw)


def points(data, x, y):
    return p9.ggplot(data, p9.aes(x, y)) + p9.geom_point()


def time_pair(what, data, ours, peer="", theirs=None, target=2):
    report(what, len(data), png_seconds(ours), peer, theirs and png_seconds(theirs), target)


def time_diamonds():
    data = ff.datasets.diamonds(clean=True)
    by_cut = p9.ggplot(data, p9.aes("carat", "price", color="cut")) + LOG_SCALES
    slow = png_seconds(lambda: by_cut + p9.geom_smooth(method="loess"))
    for what, make, target in (
        ("`plot_smooth`", lambda: ff.plot_smooth(data, "carat", "price", "cut"), 50),
        ("`geom_loess`", lambda: by_cut + ff.geom_loess(), 2),
    ):
        report(
            f"{what} by cut, diamonds", len(data), png_seconds(make), "`geom_smooth`", slow, target
        )
    scatter = png_seconds(lambda: points(data, "carat", "price"))
    loglog = png_seconds(lambda: ff.plot_loglog(data, "carat", "price"))
    report("`plot_loglog`, diamonds", len(data), loglog, "`geom_point`", scatter)

    def first_view():
        bench = ff.explore(data, "price")
        bench._repr_mimebundle_()
        bench.close()

    report(
        "`explore`, first view and its picture",
        len(data),
        seconds(first_view),
        "`geom_point`",
        scatter,
        1,
    )


def peer_diagnostics(data):
    fit = smf.ols("np.log(price) ~ np.log(size) + kind", data).fit()
    influence = fit.get_influence()
    standard = influence.resid_studentized_internal
    rows = pd.DataFrame(
        {"f": fit.fittedvalues, "r": fit.resid, "s": standard, "h": influence.hat_matrix_diag}
    ).assign(root=np.sqrt(np.abs(standard)))
    quantiles = p9.ggplot(rows, p9.aes(sample="s")) + p9.geom_qq()
    return (points(rows, "f", "r") | quantiles) / (
        points(rows, "f", "root") | points(rows, "h", "s")
    )


def time_sales(n_rows):
    data = sales(n_rows)
    scatter = png_seconds(lambda: points(data, "size", "price"))
    line, fit = (ff.lm(f"log(price) ~ log(size){more}", data) for more in ("", " + kind"))
    outcomes = with_outcomes(data)
    curved = ff.lm("log(price) ~ ns(size, 4) * kind + age", data)
    logistic = ff.glm("sold ~ log(size) + age", outcomes)
    for what, make in {
        "`plot_scatter`": lambda: ff.plot_scatter(data, "size", "price"),
        "`plot_loglog`": lambda: ff.plot_loglog(data, "size", "price"),
        "`plot_smooth`, 5 levels": lambda: ff.plot_smooth(data, "size", "price", "kind"),
        "`plot_smooth`, up to 100 levels": lambda: ff.plot_smooth(data, "size", "price", "shop"),
        "`plot_lines`": lambda: ff.plot_lines(line),
        "`plot_effect`": lambda: ff.plot_effect(fit, "size"),
        "`plot_effect`, by 5 levels": lambda: ff.plot_effect(curved, "size", by="kind"),
        "`plot_effects`, 3 panels": lambda: ff.plot_effects(curved),
        "`plot_scatter`, a shape": lambda: ff.plot_scatter(data, "size", "price", shape="spline"),
        "`plot_loglog`, robust": lambda: ff.plot_loglog(data, "size", "price", robust=True),
        "`plot_loglog`, clustered": lambda: ff.plot_loglog(data, "size", "price", cluster="shop"),
        "`plot_scatter`, yes or no": lambda: ff.plot_scatter(outcomes, "size", "sold"),
        "`plot_smooth`, a count": lambda: ff.plot_smooth(outcomes, "size", "visits", "kind"),
        "`plot_lines`, yes or no": lambda: ff.plot_lines(logistic),
    }.items():
        target = 20 if what == "`plot_loglog`" and n_rows == 1_000_000 else 2
        report(what, n_rows, png_seconds(make), "`geom_point`", scatter, target)
    time_pair(
        "`plot_diagnostics`",
        data,
        lambda: ff.plot_diagnostics(fit),
        "statsmodels, plotnine",
        lambda: peer_diagnostics(data),
    )
    ranking, path = ff.rank_predictors(line), ff.merge_path(fit, "kind")
    for what, make in {
        "`plot_ellipse`": lambda: ff.plot_ellipse(line),
        "`plot_parameter_space`": lambda: ff.plot_parameter_space(line),
        "`plot_ellipse`, with the likelihood": lambda: ff.plot_ellipse(logistic.update()),
        "`plot_diagnostics`, yes or no": lambda: ff.plot_diagnostics(logistic),
        "`plot_density_3d`": lambda: ff.plot_density_3d(line),
        "`plot_ranking`": lambda: ff.plot_ranking(ranking),
        "`plot_merge_path`": lambda: ff.plot_merge_path(path),
    }.items():
        time_pair(what, data, make)
    report("`confidence_ellipse`", n_rows, seconds(lambda: ff.confidence_ellipse(line)))
    report(
        "`simulate_coverage`, 50 samples", n_rows, seconds(lambda: ff.simulate_coverage(line, n=50))
    )


def time_huge(n_rows=10_000_000):
    data = sales(n_rows)[["size", "price", "kind"]]
    for what, make, used in (
        ("`plot_loglog`", lambda rows: ff.plot_loglog(rows, "size", "price"), 2),
        ("`plot_smooth`", lambda rows: ff.plot_smooth(rows, "size", "price", "kind"), 3),
    ):
        whole, tenth = (
            png_seconds(lambda rows=rows, make=make: make(rows))
            for rows in (data, data[: n_rows // 10])
        )
        tracemalloc.start()
        to_png(make(data))
        memory = tracemalloc.get_traced_memory()[1] / (8 * n_rows * used)
        tracemalloc.stop()
        report(
            f"{what}: {whole / tenth:.1f}x the time of 1M rows; memory {memory:.1f}x the columns",
            n_rows,
            whole,
        )


def run():
    time_pair("The floor: an empty plotnine plot", [], p9.ggplot)
    time_diamonds()
    for n_rows in (50, 50_000, 1_000_000):
        time_sales(n_rows)

    time_huge()
