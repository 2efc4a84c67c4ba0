"""A field as an image, clipped to where it is known, under its barrier and its points."""

from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._column import Floats
from filbert._display import plot_text
from filbert._geometry import Shape
from filbert._sparse import to_scipy
from filbert.latent.terms.interaction import fields_in
from filbert.latent.terms.sources import Reader
from filbert.mesh.drawing import LAND, View, draw_points, draw_shape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.model import Model

_PIXELS = 600  # along the diagonal
# In extents of the points:
_WIDEST_GAP = 1 / 4  # half the widest gap between them that is filled
_MARGIN = 1 / 40
_CELL = 1 / 60  # each counts once


def _around(points: Floats, extent: float) -> Shape:
    """Return the area that some points sample: a margin around them, and the gaps between."""
    import shapely

    _, kept = np.unique(np.floor(points / (_CELL * extent)) @ [1, 1j], return_index=True)
    discs = shapely.buffer(shapely.points(points[kept]), _WIDEST_GAP * extent, quad_segs=12)
    return shapely.union_all(discs).buffer((_MARGIN - _WIDEST_GAP) * extent)


class FieldPainter:
    """Colours the plane by values at the vertices of a term's mesh.

    Attributes:
        vertices: Those whose values show.
    """

    def __init__(self, model: "Model", name: str) -> None:
        import shapely

        term = model._terms[name]
        owner, field = next(fields_in(term.stored()))
        mesh = term.mesh
        assert mesh is not None
        sites = field.sites(Reader(model._table, owner.name))
        view = self._view = View(mesh.sphere, sites)
        self._points = view.points(sites if field.pattern is None else field.pattern)
        self._labels = [
            s if isinstance(s, str) and not field.points else "" for s in field.sources()
        ]
        if (region := field.window or mesh._boundary) is not None:
            shown = view.shape(region.shape())
        else:
            spans = np.ptp(self._points, axis=0)
            extent = np.hypot(*(spans if spans.any() else np.ptp(mesh.vertices, axis=0)))
            shown = view.shape(_around(self._points, extent))
        self._shown, self._bounds = shown, shown.bounds
        self._barrier = field.barrier and view.shape(field.barrier.shape())

        west, south, east, north = self._bounds
        pixel = np.hypot(east - west, north - south) / _PIXELS
        x, y = np.meshgrid(
            *(
                np.linspace(low, high, 2 * int((high - low) / pixel + 1) + 1)[1::2]
                for low, high in ((west, east), (south, north))
            )
        )
        # The image reaches a little past the outline and under the barrier, whose edges are sharp.
        open_area = shown if self._barrier is None else shown.difference(self._barrier)
        drawn = (shown if open_area.is_empty else open_area).buffer(pixel)
        shapely.prepare(drawn)
        centres = np.stack([x, y], axis=-1)
        self._drawn = shapely.contains_xy(drawn, x, y)
        self._drawn[self._drawn] = mesh.contains(centres[self._drawn])
        self._design = to_scipy(mesh._core.design(centres[self._drawn]))
        self.vertices = np.unique(self._design.indices) if self._design.nnz else slice(None)

    def __call__(self, axes: "Axes", values: Floats) -> Any:
        """Draw the values, and return what a colour bar needs."""
        west, south, east, north = self._bounds
        pixels = np.full(self._drawn.shape, np.nan)
        pixels[self._drawn] = self._design @ values
        image = axes.imshow(
            pixels, origin="lower", extent=(west, east, south, north), interpolation="nearest"
        )
        image.set_clip_path(draw_shape(axes, self._shown, fill=False, linewidth=0))
        if self._barrier is not None:
            draw_shape(axes, self._barrier, **LAND)
        draw_points(axes, self._points)
        self._view.frame(axes, self._bounds)
        axes.set(xlabel=plot_text(self._labels[0]), ylabel=plot_text(self._labels[1]))
        return image
