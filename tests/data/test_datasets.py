import numpy as np
import pandas as pd
import plotnine.data
import pytest

import funcform as ff


def test_cars_gives_the_published_line(cars):
    assert cars.shape == (50, 2)
    assert np.polyfit(cars.speed, cars.dist, 1) == pytest.approx([3.9324, -17.5791], abs=5e-5)


def test_diamonds_is_the_table_that_plotnine_ships():
    pd.testing.assert_frame_equal(ff.datasets.diamonds(), plotnine.data.diamonds)


def test_cleaned_diamonds_match_the_analysis(diamonds):
    assert diamonds.index.equals(pd.RangeIndex(53_405))
    assert diamonds.color.cat.categories.tolist() == list("JIHGFED")
    assert diamonds.color.cat.ordered
    assert (diamonds.clarity == "I1").mean() == pytest.approx(0.0128, abs=5e-5)
    line = np.polyfit(np.log(diamonds.carat), np.log(diamonds.price), 1)
    assert line == pytest.approx([1.6882003, 8.4567398], abs=5e-8)


def test_editing_a_data_set_does_not_change_the_next_copy():
    edited = ff.datasets.cars()
    edited.loc[0, "speed"] = 99
    assert ff.datasets.cars().speed[0] == 4
