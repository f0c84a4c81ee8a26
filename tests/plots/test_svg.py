import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from funcform.plots.svg import Figure, to_html, to_svg
from funcform.views.axes import Axis
from funcform.views.measures import Measure
from funcform.views.scene import Dots, Key, Path, Scene, Text

X, Y = Axis(Measure("x"), 0, 10), Axis(Measure("y"), -1, 1)


def drawn(figure, name):
    return [
        each for each in ElementTree.fromstring(to_svg(figure)).iter() if each.get("class") == name
    ]


def test_a_path_lands_on_its_axes_and_breaks_at_a_gap():
    path = Path(np.array([0, 5, np.nan, 7.5, 10]), np.array([-1.0, 0, 0, 0.5, 1]))
    (line,) = drawn(Scene(X, Y, paths=(path,)), "ff-solid")
    assert line.get("d") == "M0 10000 5000 5000M7500 2500 10000 0"


def test_every_dot_with_a_place_is_drawn_once():
    x = np.r_[np.arange(9.0), np.nan]
    paths = drawn(Scene(X, Y, dots=(Dots(x, np.zeros(10), size=1 + x % 2),)), "ff-dots")
    across = re.findall(r"M(\d+)", "".join(path.get("d") for path in paths))
    assert sorted(map(int, across)) == list(range(0, 9000, 1000))


@pytest.mark.parametrize(
    ("handle", "place"), [((5, 0.5), "50.00% 25.00%"), ((99, -9), "100.00% 100.00%")]
)
def test_a_handle_stays_on_the_chart(handle, place):
    svg = to_svg(Figure(Scene(X, Y), handle=handle))
    assert " ".join(re.search(r'x="([^"]*)" y="([^"]*)" [^>]*><circle', svg).groups()) == place


@given(st.text("<>&\"'$\x00ab", min_size=1, max_size=12) | st.just("</text><img>"))
def test_users_text_stays_text(words):
    def labelled(text):
        axis = Axis.around(Measure(text, levels=(text,)), (0, 0))
        texts, legend = (Text(0, 0, text),), (Key(text, text, "#000"),)
        return Scene(axis, axis, texts=texts, legend=legend, legend_title=text, title=text)

    root = ElementTree.fromstring(to_svg(labelled(words)))
    assert list(root.itertext()).count(words.replace("\x00", "\ufffd")) == 8
    for mark in '<>"':
        assert to_html(labelled(words)).count(mark) == to_html(labelled("a")).count(mark)
