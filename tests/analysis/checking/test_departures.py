"""Sizes and bounds against the method in docs/checks.md, worked row by row with hat matrices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import funcform as ff
from funcform.analysis.checking.checks import check_separation
from funcform.analysis.checking.departures import bound_sizes


def table(seed, n=150):
    rng = np.random.default_rng(seed)
    x, g, w = rng.gamma(3, size=n), rng.permutation(n) % 3, rng.uniform(1, 4, n)
    z, unit = x / 2 + rng.normal(size=n), rng.permutation(n) % 25
    noise = rng.normal(size=n) * (0.3 + x / 4) + rng.normal(size=25)[unit] / 2
    y = x * (1 + g / 2) + np.square(x - 3) / 4 + z + noise
    return pd.DataFrame({"x": x, "g": g, "w": w, "z": z, "y": y, "unit": unit})


def hat(columns):
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, values > 1e-9 * values[0]] @ vectors[:, values > 1e-9 * values[0]].T


@dataclass
class Model:
    """Hat matrices of the rows times their root weights: without z, and with it."""

    own: np.ndarray
    whole: np.ndarray

    @property
    def rank(self):
        return round(np.trace(self.whole))


class Plain:
    def __init__(self, data, by):
        self.n, self.root, x = len(data), np.sqrt(data.w.to_numpy()), data.x.to_numpy()
        self.y, self.z = data.y.to_numpy() * self.root, data.z.to_numpy()
        self.total = data.w @ np.square(data.y - np.average(data.y, weights=data.w))
        self.levels = [(data.g == g).to_numpy() for g in range(3)] if by else [x == x]
        self.cells, hinges = [], []
        for level in self.levels:
            mean = np.average(x[level], weights=data.w[level])
            sd = np.sqrt(np.average(np.square(x[level] - mean), weights=data.w[level]))
            knots = mean + sd * np.array([-1.1, 0, 1.1])
            self.cells += [level & (np.digitize(x, knots) == place) for place in range(4)]
            below = [0, *(np.sum(x[level] < knot) for knot in knots), level.sum()]
            hinges += [
                level * np.maximum(x - knot, 0)
                for at, knot in enumerate(knots, 1)
                if 4 <= below[at] <= level.sum() - 4 and below[at + 1] // 4 > below[at - 1] // 4
            ]
        lines = [*self.levels, *(level * x for level in self.levels)]
        self.flat, self.single = self.model(self.levels), self.model([x == x, x])
        self.parallel, self.straight = self.model([*self.levels, x]), self.model(lines)
        self.bent = self.model(lines + hinges)

    def model(self, columns):
        own, whole = np.array(columns, dtype=float), np.array([*columns, self.z])
        return Model(hat((own * self.root).T), hat((whole * self.root).T))

    def residuals(self, model):
        return self.y - model.whole @ self.y

    def hc2_and_hc3(self, model):
        leverage = model.own.diagonal()
        hc2 = np.square(self.residuals(model)) / (1 - leverage)
        hc2 *= (self.n - leverage.sum()) / (self.n - model.rank)
        hc3 = hc2.copy()
        for cell in filter(np.any, self.cells):
            hc3[cell] /= 1 - min(leverage[cell].mean(), 0.75)
        return hc2, hc3

    def noise(self, small, large, restricted, share, levels):
        """For each bound, the mean noise in one added dimension, and the noise along the gap."""
        weights = np.array(
            [(large.own - small.own).diagonal(), np.square(large.own @ self.residuals(small))]
        )
        stiff, flexible = (
            (weights * self.hc2_and_hc3(model)) @ np.transpose(levels)
            for model in (restricted, self.bent)
        )
        blend = np.maximum(stiff**share * flexible ** (1 - share), flexible)
        return (each.sum(axis=1) / (weights @ np.any(levels, axis=0)) for each in (blend, flexible))

    def overall(self, small, large, restricted, share=1.0, clusters=None):
        extra = self.y @ (large.whole - small.whole) @ self.y
        df, df_error = large.rank - small.rank, self.n - self.bent.rank
        low, high = self.noise(small, large, restricted, share, self.levels)
        if clusters is not None:
            clustered, df_error = self.clustered(small, large, clusters)
            low, high = low * clustered / high, clustered
        return sizes(extra, df, low, high, df_error, self.total, 0.95)

    def clustered(self, small, large, clusters):
        members = [(clusters == each).to_numpy() for each in clusters.unique()]
        added, residuals = large.whole - small.whole, self.residuals(self.bent)
        gap, mean, along, df_error = added @ self.y, 0.0, 0.0, 0.0
        for rows in members:
            ones = rows * self.root / np.linalg.norm(rows * self.root)
            between, left = ones * (ones @ residuals), 1 - ones @ self.bent.whole @ ones
            within = (rows * residuals - between) * np.sqrt(len(members) / (len(members) - 1))
            errors = within + between / np.sqrt(left)
            mean, along = mean + errors @ added @ errors, along + (errors @ gap) ** 2
            df_error += left
        return np.array([mean / np.trace(added), along / (gap @ gap)]), round(df_error)

    def level(self, rows, small, large, restricted, share):
        extra = np.square(large.own @ self.residuals(small))[rows].sum()
        df = (large.own - small.own).diagonal()[rows].sum()
        df_error = round((1 - self.bent.own.diagonal())[rows].sum())
        total = self.total * np.square(self.root[rows]).sum() / np.square(self.root).sum()
        low, high = self.noise(small, large, restricted, share, [rows])
        return sizes(extra, df, low, high, df_error, total, 1 - 0.05 / 3)


def sizes(extra, df, low, high, df_error, total, confidence):
    estimate, ends = max(extra - df * high[0], 0), []
    for sign, (mean, along), seen in (-1, low, extra), (1, high, max(extra, df * high[0])):
        variance = max(mean, along)
        central, noncentrality = df * mean / variance, estimate / variance
        for _ in range(3):
            spread = noncentrality + central / 2 + central**2 / (2 * df_error)
            spread /= noncentrality + central
            root = np.sqrt(seen / variance) + sign * stats.t.ppf(confidence, df_error) * spread**0.5
            noncentrality = max(max(root, 0) ** 2 - central + min(spread, central), 0)
        ends.append(noncentrality * variance)
    shares = np.array([estimate, min(ends[0], estimate), max(ends[1], estimate)]) / total
    return pytest.approx(np.sqrt(np.minimum(shares, 1)), abs=1e-7)


def bounds(verdict):
    return np.array([verdict.size, verdict.lower, verdict.upper])


# A bend must pass this to be refined or to have curves compared, so the knots stay the first ones.
LAX = ff.Thresholds(linear=0.9)
seeds = given(st.integers(0, 200))


@seeds
@settings(max_examples=15)
def test_a_number_is_sized_and_bounded_as_the_method_says(seed):
    data = table(seed)
    check, plain = ff.check_continuous(ff.lm("y ~ x + z", data, "w"), "x", LAX), Plain(data, None)
    assert bounds(check.linear) == plain.overall(plain.straight, plain.bent, plain.straight, 2 / 3)
    bends = check.linear.is_real and check.linear.lower > LAX.matters
    large = plain.bent if bends else plain.straight
    assert bounds(check.matters) == plain.overall(plain.flat, large, plain.straight)


@pytest.mark.parametrize("cluster", [None, "unit"])
@seeds
@settings(max_examples=10)
def test_a_factor_is_sized_and_bounded_as_the_method_says(cluster, seed):
    data = table(seed)
    check = ff.check_factor(ff.lm("y ~ x + z", data, "w", cluster=cluster), "g", "x", LAX)
    plain, clusters = Plain(data, "g"), data.get(cluster)
    tilts = check.parallel.is_real and check.parallel.lower > LAX.separated
    large = plain.straight if tilts else plain.parallel
    for verdict, models in [
        (check.linear, (plain.straight, plain.bent, plain.straight, 2 / 3)),
        (check.parallel, (plain.parallel, plain.straight, plain.parallel)),
        (check.separated, (plain.single, large, plain.parallel)),
    ]:
        assert bounds(verdict) == plain.overall(*models, clusters=clusters)


@pytest.mark.parametrize("seed", range(3))
def test_each_level_has_its_own_size_and_bounds_that_hold_jointly(seed):
    data = table(seed)
    fit, plain = ff.lm("y ~ x + z", data, "w"), Plain(data, "g")
    for place, rows in enumerate(plain.levels):
        expected = plain.level(rows, plain.parallel, plain.straight, plain.parallel, 1.0).expected

        def level(threshold, place=place):
            thresholds = ff.Thresholds(linear=0.9, parallel=2 * threshold)
            return ff.check_factor(fit, "g", "x", thresholds).levels.iloc[place]

        size, lower, upper = expected
        assert level(0.1).parallel_size == pytest.approx(size)
        if upper < 0.49:
            assert [level(upper * by).parallel for by in (0.999, 1.001)] == ["unsure", "pass"]
        if lower:
            assert [level(lower * by).parallel for by in (0.999, 1.001)] == ["fail", "unsure"]


def test_the_sentence_gives_the_rms_and_the_largest_gap_between_the_fits():
    data = table(0).eval("y = y + 3 * (x - 3)**2")
    plain = Plain(data, None)
    gaps = (plain.bent.whole - plain.straight.whole) @ plain.y / plain.root
    typical, worst = np.sqrt(np.average(gaps**2, weights=data.w)), np.abs(gaps).max()
    thresholds = ff.Thresholds(linear=0.2)
    finding = ff.check_continuous(ff.lm("y ~ x + z", data, "w"), "x", thresholds).linear.finding
    assert f"off by {typical:.3g} y" in finding
    assert f"at worst by {worst:.3g} y" in finding


@pytest.mark.parametrize("df", [1, 3, 12])
@pytest.mark.parametrize("noncentrality", [30, 100, 400])
def test_with_equal_variance_the_bounds_are_near_those_of_the_noncentral_chi_square(
    df, noncentrality
):
    squares, pair = np.array([df + noncentrality]), np.ones((2, 1))
    found = bound_sizes(squares, np.array([df]), df * pair, pair, np.array([1e7]), 1e4, 0.95)
    for bound, tail in (found.lower, 0.95), (found.upper, 0.05):
        exact = optimize.brentq(lambda at, p=tail: stats.ncx2.cdf(squares[0], df, at) - p, 0.1, 1e3)
        assert 100 * bound[0] == pytest.approx(np.sqrt(exact), abs=0.15)


@pytest.mark.parametrize(("p_value", "is_real"), [(0.02, False), (0.005, True)])
def test_a_departure_is_real_below_one_percent(p_value, is_real):
    squares, pair = np.array([stats.f.isf(p_value, 1, 50)]), np.ones((2, 1))
    found = bound_sizes(squares, np.array([1]), pair, pair, np.array([50]), 1e4, 0.95)
    assert (found.lower[0] > 0, found.is_real[0]) == (True, is_real)


def test_levels_of_one_row_are_given_the_noise_of_the_others():
    rng = np.random.default_rng(0)
    data = {"y": rng.normal(size=130), "g": ["many"] * 100 + [f"one {i}" for i in range(30)]}
    assert check_separation(ff.lm("y ~ g", data), "g").lower == 0


@pytest.mark.parametrize(("cluster", "overlaps"), [(None, ["ab"]), ("unit", ["ab", "bc"])])
def test_levels_overlap_when_their_gap_is_within_its_error(cluster, overlaps):
    # Each level's units are 1 above or below its height, so that its mean is known to 0.1 from
    # its 100 rows, and to 0.33 from its 10 units.
    row = np.arange(400)
    heights, level = np.array([0, 0.15, 0.65, 9]), row // 100
    y = heights[level] + (-1) ** (row // 10) + (-1) ** row / 10
    data = {"y": y, "x": row // 2 % 5, "g": np.array(list("abcd"))[level], "unit": row // 10}
    check = ff.check_factor(ff.lm("y ~ x + g", data, cluster=cluster), "g", "x")
    assert list(map("".join, check.overlaps)) == overlaps
