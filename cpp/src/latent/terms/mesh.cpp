#include "filbert/mesh.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "filbert/errors.h"
#include "latent/terms/box_grid.h"
#include "latent/terms/sphere.h"
#include "support/text.h"

namespace filbert {
namespace {

// A point is on a triangle unless one of its weights is further below zero than this.
constexpr double kOnEdge = 1e-7;

// Twice the signed area.
double cross(Point a, Point b, Point c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

void check_mesh(const Mesh& mesh) {
  if (mesh.triangles().empty()) throw InputError("A mesh needs at least one triangle.");
  std::vector<bool> used(mesh.vertices().size());
  for (std::size_t index = 0; index < mesh.triangles().size(); ++index) {
    const Triangle& triangle = mesh.triangles()[index];
    for (const int vertex : triangle) {
      if (vertex < 0 || vertex >= std::ssize(used)) {
        throw InputError(text("Triangle ", index, " of the mesh uses vertex ", vertex,
                              ", but vertices count from 0 to ", std::ssize(used) - 1, "."));
      }
      used[vertex] = true;
    }
    const double width = Box(mesh.corners(triangle)).diagonal();
    if (!(mesh.area(triangle) > 1e-12 * width * width)) {
      throw InputError(text("Triangle ", index, " of the mesh, on vertices ", listed(triangle),
                            ", has no area. Remove it."));
    }
  }
  if (const auto unused = std::ranges::find(used, false); unused != used.end()) {
    throw InputError(text("Vertex ", unused - used.begin(), " of the mesh is in no triangle."));
  }
}

}  // namespace

Box::Box(std::span<const Point> points) : lower{HUGE_VAL, HUGE_VAL}, upper{-HUGE_VAL, -HUGE_VAL} {
  for (const auto& [x, y] : points) {
    lower = {std::min(lower.x, x), std::min(lower.y, y)};
    upper = {std::max(upper.x, x), std::max(upper.y, y)};
  }
}

double Box::diagonal() const { return std::hypot(upper.x - lower.x, upper.y - lower.y); }

// Finds the triangle that holds a point. On the sphere, the grid is over the view from far above
// the mesh's centre, in which the two hemispheres overlap.
class Mesh::Locator {
 public:
  explicit Locator(const Mesh& mesh) {
    if (mesh.surface() == Surface::kSphere) {
      axes_ = axes_at(mean_direction(mesh.vertices()));
    }
    std::vector<Point> seen;
    for (const Point vertex : mesh.vertices()) {
      places_.push_back(place_of(vertex));
      seen.push_back(seen_at(places_.back()));
    }
    std::vector<Box> boxes;
    for (const Triangle& triangle : mesh.triangles()) {
      Box& box =
          boxes.emplace_back(std::array{seen[triangle[0]], seen[triangle[1]], seen[triangle[2]]});
      double slack = 2 * kOnEdge * box.diagonal();
      if (axes_) {  // the sphere bulges over a flat triangle
        const double chord = mesh.longest_edge(triangle) / kEarthRadius;
        slack += chord * chord / 3;
      }
      box.lower = {box.lower.x - slack, box.lower.y - slack};
      box.upper = {box.upper.x + slack, box.upper.y + slack};
    }
    grid_ = BoxGrid(boxes, seen);
  }

  struct Found {
    int triangle = -1;
    std::array<double, 3> weights{};
  };

  [[nodiscard]] Found find(const std::vector<Triangle>& triangles, Point point) const {
    Found found;
    if (axes_ && !is_on_sphere(point)) return found;
    const Direction place = place_of(point);
    for (const int index : grid_.near(seen_at(place))) {
      const auto [a, b, c] = weights(triangles[index], place);
      if (a >= -kOnEdge && b >= -kOnEdge && c >= -kOnEdge) found = {index, {a, b, c}};
      if (a >= 0 && b >= 0 && c >= 0) break;
    }
    return found;
  }

 private:
  [[nodiscard]] Direction place_of(Point point) const {
    return axes_ ? along(*axes_, direction_of(point)) : Direction{point.x, point.y, 0};
  }
  static Point seen_at(const Direction& place) { return {place[0], place[1]}; }

  [[nodiscard]] std::array<double, 3> weights(const Triangle& triangle,
                                              const Direction& place) const {
    const std::array corners{places_[triangle[0]], places_[triangle[1]], places_[triangle[2]]};
    if (axes_) return ray_weights(corners, place);
    const Point point = seen_at(place);
    const auto [a, b, c] =
        std::array{seen_at(corners[0]), seen_at(corners[1]), seen_at(corners[2])};
    const double whole = cross(a, b, c);
    return {cross(point, b, c) / whole, cross(point, c, a) / whole, cross(point, a, b) / whole};
  }

  std::optional<Axes> axes_;  // of the view, on the sphere
  std::vector<Direction> places_;
  BoxGrid grid_;
};

Mesh::Mesh(std::vector<Point> vertices, std::vector<Triangle> triangles, Surface surface)
    : vertices_(std::move(vertices)), triangles_(std::move(triangles)), surface_(surface) {
  if (surface == Surface::kSphere) check_on_sphere(vertices_);
  check_mesh(*this);
  locator_ = std::make_shared<const Locator>(*this);
}

std::array<Point, 3> Mesh::corners(const Triangle& triangle) const {
  const std::array given{vertices_[triangle[0]], vertices_[triangle[1]], vertices_[triangle[2]]};
  return surface_ == Surface::kSphere ? flattened(given) : given;
}

double Mesh::area(const Triangle& triangle) const {
  const auto [a, b, c] = corners(triangle);
  return std::abs(cross(a, b, c)) / 2;
}

double Mesh::longest_edge(const Triangle& triangle) const {
  const auto length = [](Point from, Point to) { return std::hypot(to.x - from.x, to.y - from.y); };
  const auto [a, b, c] = corners(triangle);
  return std::max({length(a, b), length(b, c), length(c, a)});
}

std::vector<int> Mesh::locate(std::span<const Point> points) const {
  std::vector<int> result;
  result.reserve(points.size());
  for (const Point point : points) result.push_back(locator_->find(triangles_, point).triangle);
  return result;
}

SparseMatrix Mesh::design(std::span<const Point> points) const {
  constexpr double kNegligible = 1e-14;
  std::vector<Triplet> triplets;
  triplets.reserve(3 * points.size());
  for (int row = 0; row < std::ssize(points); ++row) {
    const auto [holder, shares] = locator_->find(triangles_, points[row]);
    if (holder < 0) {
      throw InputError(
          text("Point ", row, ", at (", points[row].x, ", ", points[row].y, "), is off the mesh."));
    }
    const Triangle& triangle = triangles_[holder];
    for (int k = 0; k < 3; ++k) {
      if (std::abs(shares[k]) > kNegligible) triplets.push_back({row, triangle[k], shares[k]});
    }
  }
  return SparseMatrix::from_triplets(static_cast<int>(points.size()),
                                     static_cast<int>(vertices_.size()), triplets);
}

}  // namespace filbert
