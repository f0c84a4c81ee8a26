"""The four pictures of a fit's residuals, each with a line on how to read it."""

from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.diagnostics import Diagnostics, Panel
from funcform.views.measures import Measure
from funcform.views.scene import Path, Scene, name_points


def diagnostic_scenes(found: Diagnostics) -> list[Scene]:
    """The three most extreme rows of each are named."""
    fitted, raw = "fitted", "residual"
    standard = pearson = "standardised residual"
    if found.linked:
        fitted, pearson = f"fitted {found.linked}", "standardised Pearson residual"
        raw = standard = "quantile residual"
    return [
        _scene(
            found.residuals,
            "Residuals against fitted",
            (fitted, raw),
            "Hope for a flat line. A bend means that the form is wrong.",
        ),
        _scene(
            found.quantiles,
            "Normal Q-Q",
            ("normal quantile", standard),
            "Hope for the dashed line. Curled ends mean "
            + ("the wrong family." if found.linked else "skew or heavy tails."),
        ),
        _scene(
            found.spread,
            "Scale-location",
            (fitted, f"√|{standard}|"),
            "Hope for a flat line. A slope means "
            + ("that the variance is wrong." if found.linked else "unequal variance."),
        ),
        _scene(
            found.leverage,
            "Residuals against leverage",
            ("leverage", pearson),
            "Rows past a dashed line (Cook's distance 0.5, 1) sway the fit.",
        ),
    ]


def _scene(panel: Panel, title: str, names: tuple[str, str], reading: str) -> Scene:
    x = Axis.around(Measure(names[0]), panel.cloud.x_range)
    y = Axis.around(Measure(names[1]), panel.cloud.y_range)
    paths = [Path(*guide, palette.MUTED, "dashed") for guide in panel.guides]
    if panel.trend is not None:
        paths.append(Path(panel.trend.x, panel.trend.fit, palette.VERMILION))
    named = tuple((at_x, at_y, shorten(label, 14)) for at_x, at_y, label in panel.named)
    texts = name_points(x, y, named)
    return Scene(x, y, panel.cloud, paths=tuple(paths), texts=texts, title=title, notes=(reading,))
