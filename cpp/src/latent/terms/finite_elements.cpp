#include "latent/terms/finite_elements.h"

#include <cmath>

namespace filbert::terms {

std::vector<double> lumped_mass(const Mesh& mesh, std::span<const double> weights) {
  std::vector<double> mass(mesh.vertices().size());
  for (std::size_t index = 0; const Triangle& triangle : mesh.triangles()) {
    const double share = weights[index++] * mesh.area(triangle) / 3;
    for (const int vertex : triangle) mass[vertex] += share;
  }
  return mass;
}

SparseMatrix stiffness(const Mesh& mesh, std::span<const double> weights, SymmetricForm form) {
  std::vector<Triplet> triplets;
  for (std::size_t index = 0; const Triangle& triangle : mesh.triangles()) {
    const double weight = weights[index++];
    const double area = mesh.area(triangle);
    // An element's gradient is the facing side, turned by a right angle, over twice the area.
    const std::array<Point, 3> sides = facing_sides(mesh, triangle);
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        const Point a = sides[i];
        const Point b = sides[j];
        const double value =
            (form.yy * a.x * b.x + form.xx * a.y * b.y - form.xy * (a.x * b.y + a.y * b.x)) /
            (4 * area);
        // The side that faces a right angle couples nothing, and that thins the factor.
        if (std::abs(value) > 1e-15) triplets.push_back({triangle[i], triangle[j], weight * value});
      }
    }
  }
  const int size = static_cast<int>(mesh.vertices().size());
  return SparseMatrix::from_triplets(size, size, triplets);
}

std::array<Point, 3> facing_sides(const Mesh& mesh, const Triangle& triangle) {
  const auto side = [](Point from, Point to) { return Point{to.x - from.x, to.y - from.y}; };
  const auto [a, b, c] = mesh.corners(triangle);
  return {side(b, c), side(c, a), side(a, b)};
}

}  // namespace filbert::terms
