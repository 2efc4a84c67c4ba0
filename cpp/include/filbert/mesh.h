#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert {

struct Point {
  double x;
  double y;
};

using Triangle = std::array<int, 3>;

// Triangles in the plane, on which a field is linear. Immutable.
class Mesh {
 public:
  // Throws InputError for a triangle without area, or a vertex that no triangle uses.
  Mesh(std::vector<Point> vertices, std::vector<Triangle> triangles);

  [[nodiscard]] const std::vector<Point>& vertices() const { return vertices_; }
  [[nodiscard]] const std::vector<Triangle>& triangles() const { return triangles_; }
  [[nodiscard]] double area(const Triangle& triangle) const;

  // For each point, a triangle that holds it, or -1.
  [[nodiscard]] std::vector<int> locate(std::span<const Point> points) const;
  // Points by vertices: the weights that interpolate a field. Throws InputError for a point that is
  // off the mesh.
  [[nodiscard]] SparseMatrix design(std::span<const Point> points) const;

 private:
  [[nodiscard]] std::array<double, 3> weights(const Triangle& triangle, Point point) const;

  class Grid;
  std::vector<Point> vertices_;
  std::vector<Triangle> triangles_;
  std::shared_ptr<const Grid> grid_;
};

// The smallest rectangle around some points.
struct Box {
  explicit Box(std::span<const Point> points);

  [[nodiscard]] double diagonal() const;

  Point lower;
  Point upper;
};

// Where some points are. Usually that is one area, which holds them all. But up to nine areas that
// lie far apart are told from each other, and from strays, which may be a fifth of the points.
struct SampledAreas {
  std::vector<int> of_point;    // -1 for a stray
  std::vector<double> extents;  // for each area, the diagonal of the box around its points
};
SampledAreas sampled_areas(std::span<const Point> points);

}  // namespace filbert
