"""The four views of a fit's residuals that R's `plot.lm` draws."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from funcform.analysis.smoothing.curves import Curve, SortedRows
from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.text import counted
from funcform.views.density import Cloud, count_points

COOKS_LEVELS = (0.5, 1.0)
_N_NAMED = 3


@dataclass(frozen=True, eq=False)
class Panel:
    """Points, their trend, reference lines, and the most extreme rows by name."""

    cloud: Cloud
    trend: Curve | None
    guides: tuple[tuple[Floats, Floats], ...]
    named: tuple[tuple[float, float, str], ...]


@dataclass(frozen=True)
class Diagnostics:
    residuals: Panel
    quantiles: Panel
    spread: Panel
    leverage: Panel
    notes: tuple[str, ...]
    linked: str | None = None
    """For a fit by `glm`, what its link's scale measures."""


def diagnose(fit: Fit) -> Diagnostics:
    """Rows with leverage 1 have no standardised residual, and are left out with a note."""
    if not fit.deviance or not fit.df_residual:
        raise FuncformError(" ".join(["there are no residuals to diagnose.", *fit.problems[-1:]]))
    measures, notes = fit.influence(), list(fit.notes)
    usable = measures["leverage"] < 1
    rows = slice(None) if usable.all() else usable
    if not usable.all():
        notes.append(f"{counted(int((~usable).sum()), 'row')} left out: leverage 1.")
    labels = fit.column(fit.parsed.columns[0]).index[rows]
    names = "fitted", "residual", "std_residual", "leverage", "cooks_distance"
    fitted, residuals, standard, leverage, cooks = (measures[name][rows] for name in names)
    pearson, is_linked = standard, not fit.fitted_family.is_gaussian
    if is_linked:
        # Cook's distance follows Pearson's residual, which its contours then need.
        pearson = np.sign(residuals) * np.sqrt(cooks * fit.rank * (1 - leverage) / leverage)
        fitted, residuals = fit.eta[rows], quantile_residuals(fit)[rows]
        standard = residuals
        notes.append("Quantile residuals are randomised, and are normal if the model is right.")
    elif fit.weights is not None:
        residuals = residuals * np.sqrt(fit.weights[rows])
    size, by_fitted = np.abs(standard), SortedRows(fitted)

    def named(x: Floats, y: Floats, extremeness: Floats) -> tuple[tuple[float, float, str], ...]:
        return tuple((x[i], y[i], str(labels[i])) for i in _largest(extremeness))

    def against_fitted(y: Floats, guides: tuple[tuple[Floats, Floats], ...]) -> Panel:
        trend = by_fitted.pool(y).curves(degree=1)[0]
        return Panel(count_points(fitted, y), trend, guides, named(fitted, y, size))

    ordered, expected = np.sort(standard), _normal_quantiles(len(standard))
    at_rank = ((standard[i], ordered.searchsorted(standard[i]), i) for i in _largest(size))
    zero_line = (np.array([fitted.min(), fitted.max()]), np.zeros(2))
    return Diagnostics(
        against_fitted(residuals, (zero_line,)),
        Panel(
            count_points(expected, ordered),
            None,
            (_quartile_line(ordered, expected[[0, -1]]),),
            tuple((expected[rank], value, str(labels[i])) for value, rank, i in at_rank),
        ),
        against_fitted(np.sqrt(size), ()),
        Panel(
            count_points(leverage, pearson),
            None,
            _cooks_contours(leverage.max(), fit.rank),
            named(leverage, pearson, cooks),
        ),
        tuple(notes),
        fit.scale.label if is_linked else None,
    )


def quantile_residuals(fit: Fit) -> Floats:
    """Dunn and Smyth's (1996): each row's place in its own distribution, as a normal quantile."""
    family, coded = fit.fitted_family, fit.coded
    trials = fit.weights if coded.trials is None else coded.trials
    below, through = family.cumulative(
        fit.y, family.inverse(fit.eta), None if fit.response.labels else trials
    )
    chances = below + np.random.default_rng(0).random(fit.n) * (through - below)
    return special.ndtri(chances.clip(1e-15, 1 - 1e-15))


def _largest(values: Floats) -> list[int]:
    count = min(_N_NAMED, len(values))
    top = np.argpartition(values, -count)[-count:]
    return top[np.argsort(-values[top])].tolist()


def _normal_quantiles(n: int) -> Floats:
    """At R's plotting positions."""
    offset = 3 / 8 if n <= 10 else 1 / 2
    return special.ndtri((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))


def _quartile_line(ordered: Floats, ends: Floats) -> tuple[Floats, Floats]:
    low, high = np.interp(
        np.array([0.25, 0.75]) * (len(ordered) - 1), np.arange(len(ordered)), ordered
    )
    return ends, (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75))


def _cooks_contours(most: float, rank: int) -> tuple[tuple[Floats, Floats], ...]:
    leverage = np.linspace(most / 100, min(1.04 * most, 1.0), 60)
    return tuple(
        (leverage, sign * np.sqrt(level * rank * (1 - leverage) / leverage))
        for level in COOKS_LEVELS
        for sign in (1, -1)
    )
