"""Reading numbers back from figures. Importing `close_figures` closes them after each test."""

import numpy as np
import pytest

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("Agg")
pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def panel(figure, title):
    return next(axes for axes in figure.axes if axes.get_title() == title)


def maps_in(figure):
    return [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]


def intervals(axes, which=0):
    """Return the places, lower ends and upper ends of vertical lines."""
    segments = np.array(axes.collections[which].get_segments())
    return segments[:, 0, 0], segments[:, 0, 1], segments[:, 1, 1]


def band(axes, which=0):
    """Return the places, lower ends and upper ends of a filled band."""
    x, y = axes.collections[which].get_paths()[0].vertices.T
    places = np.unique(x)
    return places, *(np.array([end(y[x == at]) for at in places]) for end in (min, max))


def tick_names(axes):
    return [label.get_text() for label in axes.get_xticklabels()]
