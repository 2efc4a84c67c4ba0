"""Effects as colours in the plane."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._display import plot_text
from filbert.latent.plots.panels import Panel, evenly_spaced
from filbert.latent.plots.polygons import Outline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Colours the plane by some values, and returns what a colour bar needs.
Painter = Callable[["Axes", Floats], Any]

_MOST_SHAPES_OUTLINED = 5000


def choropleth(outlines: Sequence[Outline], axes: "Axes", values: Floats) -> Any:
    """Colour each area by its value."""
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    paths = [Path.make_compound_path(*(Path(r, closed=True) for r in rings)) for rings in outlines]
    edges = "#555555" if len(paths) <= _MOST_SHAPES_OUTLINED else "face"
    areas = PathCollection(paths, array=values, edgecolors=edges, linewidths=0.2)
    axes.add_collection(areas)
    axes.autoscale_view()
    axes.set_axis_off()
    axes.set_aspect("equal")
    return areas


def _map(
    axes: "Axes", painter: Painter, values: "pd.Series[float]", title: str, **colour: Any
) -> None:
    colours = painter(axes, np.asarray(values, np.float64))
    colours.set(**colour)
    axes.set_title(plot_text(title))
    # The bar is about as tall as a wide map.
    tallness = float(axes.get_aspect()) * axes.get_data_ratio()
    shrink = float(np.clip(0.8 * tallness, 0.4, 0.8))
    axes.figure.colorbar(colours, ax=axes, shrink=shrink, aspect=25 * shrink)


def map_panels(
    painter: Painter,
    slices: Mapping[str, pd.DataFrame],
    name: str,
    most: int,
    seen: Any = slice(None),
) -> list[Panel]:
    """Map the mean and the standard deviation, or else the means of some slices on one scale.

    `seen` picks the effects that show, which set that scale.
    """
    reach = max(np.abs(table["mean"].to_numpy()[seen]).max() for table in slices.values()) or 1
    panel = partial(_map, painter=painter)
    mean = partial(panel, cmap="RdBu_r", clim=(-reach, reach))
    if len(slices) == 1:
        (table,) = slices.values()
        return [
            partial(mean, values=table["mean"], title=f"{name}: mean"),
            partial(panel, values=table["sd"], title=f"{name}: standard deviation", cmap="viridis"),
        ]
    parts = list(slices)
    return [
        partial(mean, values=slices[parts[k]]["mean"], title=f"{name}: {parts[k]}")
        for k in evenly_spaced(len(parts), most)
    ]
