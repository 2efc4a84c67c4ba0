#pragma once

#include <array>
#include <cstdint>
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

// On the sphere, x and y are longitude and latitude in degrees, and lengths are in km.
enum class Surface : std::uint8_t { kPlane, kSphere };
inline constexpr double kEarthRadius = 6371.0088;

// A view of the sphere as a plane, in km, that is true in distance and direction from its centre.
// Across those directions it enlarges, by a fifth at 60 degrees.
class AzimuthalMap {
 public:
  // Its centre is the mean direction of the points. Throws InputError for one off the sphere.
  explicit AzimuthalMap(std::span<const Point> degrees);

  [[nodiscard]] Point to_plane(Point degrees) const;
  [[nodiscard]] Point to_sphere(Point planar) const;

 private:
  std::array<std::array<double, 3>, 3> axes_;  // east, north and up at the centre
};

// Triangles on which a field is linear. On the sphere they are flat, and a point is on the one that
// its ray from the centre meets. Immutable.
class Mesh {
 public:
  // Throws InputError for a triangle without area, or a vertex that no triangle uses.
  Mesh(std::vector<Point> vertices, std::vector<Triangle> triangles,
       Surface surface = Surface::kPlane);

  [[nodiscard]] Surface surface() const { return surface_; }
  [[nodiscard]] const std::vector<Point>& vertices() const { return vertices_; }
  [[nodiscard]] const std::vector<Triangle>& triangles() const { return triangles_; }
  // Its corners in a plane. On the sphere that is its own, with x to the east and y to the north.
  [[nodiscard]] std::array<Point, 3> corners(const Triangle& triangle) const;
  [[nodiscard]] double area(const Triangle& triangle) const;
  [[nodiscard]] double longest_edge(const Triangle& triangle) const;

  // For each point, a triangle that holds it, or -1.
  [[nodiscard]] std::vector<int> locate(std::span<const Point> points) const;
  // Points by vertices: the weights that interpolate a field. Throws InputError for a point that is
  // off the mesh.
  [[nodiscard]] SparseMatrix design(std::span<const Point> points) const;

 private:
  class Locator;
  std::vector<Point> vertices_;
  std::vector<Triangle> triangles_;
  Surface surface_;
  std::shared_ptr<const Locator> locator_;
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
