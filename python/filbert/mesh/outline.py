"""The convex polygon around some points, and the vertices that fill it."""

import numpy as np

from filbert._column import Floats
from filbert.errors import InputError

MOST_VERTICES = 2_000_000

# The distances between the columns and the rows of equilateral triangles with sides of 1.
LATTICE_STEPS = np.array([1, np.sqrt(0.75)])

_ANGLES = np.arange(12) * np.pi / 6
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def check_size(vertices: float, unit: str) -> None:
    """Refuse a mesh of too many vertices, before it is made."""
    if vertices > MOST_VERTICES:
        raise InputError(
            f"The mesh would have about {vertices:.2g} vertices, and the limit is "
            f"{MOST_VERTICES:,}. Choose a longer max_edge, in {unit}."
        )


class Outline:
    """The convex polygon around some points whose sides face the fixed directions."""

    def __init__(self, points: Floats) -> None:
        self._reach = np.array([(points @ direction).max() for direction in _DIRECTIONS])

    def distance(self, points: Floats) -> Floats:
        """Return how far outside each point is, or a negative number."""
        return np.asarray((points @ _DIRECTIONS.T - self._reach).max(axis=-1))

    def corners(self, margin: float) -> Floats:
        """Return the corners of the polygon widened by a margin."""
        sides = np.stack([_DIRECTIONS, np.roll(_DIRECTIONS, -1, axis=0)], axis=1)
        reach = np.column_stack([self._reach, np.roll(self._reach, -1)]) + margin
        return np.asarray(np.linalg.solve(sides, reach[..., None])[..., 0], np.float64)

    def ring(self, margin: float, spacing: float) -> Floats:
        """Return points along the widened polygon."""
        corners = self.corners(margin)
        ends = np.roll(corners, -1, axis=0)
        counts = np.maximum(np.linalg.norm(ends - corners, axis=1) / spacing + 0.999, 1).astype(int)
        sides = zip(corners, ends, counts, strict=True)
        return np.concatenate([np.linspace(a, b, count, endpoint=False) for a, b, count in sides])

    def lattice(self, margin: float, spacing: float) -> Floats:
        """Return the corners of equilateral triangles that fill the widened polygon."""
        corners = self.corners(margin)
        low, size = corners.min(axis=0), np.ptp(corners, axis=0)
        steps = spacing * LATTICE_STEPS
        counts = size / steps + 1
        check_size(counts.prod(), "the units of the coordinates")
        column, row = np.indices(counts.astype(int)).reshape(2, -1)
        points = low + steps * np.column_stack([column + row % 2 / 2, row])
        return np.asarray(points[self.distance(points) < margin])
