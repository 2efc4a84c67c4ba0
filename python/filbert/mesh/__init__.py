"""Triangular meshes, on which a field is linear."""

from filbert.mesh.mesh import Mesh, coordinate_columns

__all__ = ["Mesh", "coordinate_columns"]
