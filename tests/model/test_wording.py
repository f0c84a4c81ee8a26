"""Sentences and equations must say what the numbers do."""

import re

import pandas as pd
import pytest

import funcform as ff


def test_the_interval_of_a_fall_counts_downwards_too(six):
    (sentence,) = ff.lm("y ~ x", six.assign(y=-six.y)).effects().sentence
    amounts = [float(found) for found in re.findall(r"[-−]?\d+\.\d+", sentence.replace("−", "-"))]
    assert "less" in sentence
    # R: confint(lm(y ~ x))
    assert amounts == pytest.approx([1.314, 0.670, 1.959], abs=0.006)


def test_a_sum_inside_a_term_keeps_its_brackets(six):
    assert "1.314 · (x + 2)" in ff.lm("y ~ I(x + 2)", six).equation().text


def test_a_duration_counts_in_days_and_their_fractions(six):
    fit = ff.lm("y ~ x", six.assign(x=pd.to_timedelta(six.x, unit="h")))
    assert fit.coef["x"] == pytest.approx(24 * 1.314286)
