#pragma once

#include <array>
#include <span>
#include <vector>

#include "filbert/mesh.h"

// Integrals over a mesh of its linear elements, with a weight for each triangle.

namespace filbert::terms {

// The integral of each vertex's element.
std::vector<double> lumped_mass(const Mesh& mesh, std::span<const double> weights);

struct SymmetricForm {
  double xx;
  double xy;
  double yy;
};
// For each pair of vertices, the integral of a form in the gradients of their elements.
SparseMatrix stiffness(const Mesh& mesh, std::span<const double> weights, SymmetricForm form);

// The side of a triangle that faces each corner.
std::array<Point, 3> facing_sides(const Mesh& mesh, const Triangle& triangle);

}  // namespace filbert::terms
