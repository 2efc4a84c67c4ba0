#include "filbert/mesh.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

// A point is on a triangle unless one of its weights is further below zero than this.
constexpr double kOnEdge = 1e-7;

// Twice the signed area.
double cross(Point a, Point b, Point c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

std::array<Point, 3> corners_of(const Mesh& mesh, const Triangle& triangle) {
  return {mesh.vertices()[triangle[0]], mesh.vertices()[triangle[1]], mesh.vertices()[triangle[2]]};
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
    const double width = Box(corners_of(mesh, triangle)).diagonal();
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

// Cells over the mesh, each with the triangles whose boxes meet it. They are cut at quantiles of
// the vertices, so that they are small where the mesh is fine.
class Mesh::Grid {
 public:
  explicit Grid(const Mesh& mesh) : side_(static_cast<int>(std::sqrt(mesh.triangles().size()))) {
    // Long thin triangles meet many cells, and then a coarser grid has to do.
    while (!fill(mesh)) side_ /= 2;
  }

  [[nodiscard]] std::span<const int> near(Point point) const {
    const int cell = column(point) * side_ + row(point);
    return std::span(cells_.indices)
        .subspan(cells_.starts[cell], cells_.starts[cell + 1] - cells_.starts[cell]);
  }

 private:
  bool fill(const Mesh& mesh) {
    constexpr std::size_t kMostCellsForEach = 32;
    const int count = static_cast<int>(mesh.triangles().size());
    x_cuts_ = cuts(mesh, &Point::x);
    y_cuts_ = cuts(mesh, &Point::y);
    std::vector<Triplet> members;
    for (int index = 0; index < count; ++index) {
      Box box(corners_of(mesh, mesh.triangles()[index]));
      const double slack = 2 * kOnEdge * box.diagonal();
      box.lower = {box.lower.x - slack, box.lower.y - slack};
      box.upper = {box.upper.x + slack, box.upper.y + slack};
      for (int i = column(box.lower); i <= column(box.upper); ++i) {
        for (int j = row(box.lower); j <= row(box.upper); ++j) {
          members.push_back({i * side_ + j, index, 0});
        }
      }
      if (members.size() > kMostCellsForEach * count) return false;
    }
    cells_ = SparseMatrix::from_triplets(side_ * side_, count, members);
    return true;
  }

  [[nodiscard]] std::vector<double> cuts(const Mesh& mesh, double Point::* coordinate) const {
    std::vector<double> values;
    for (const Point vertex : mesh.vertices()) values.push_back(vertex.*coordinate);
    std::ranges::sort(values);
    std::vector<double> result;
    for (int k = 1; k < side_; ++k) result.push_back(values[k * values.size() / side_]);
    return result;
  }

  static int along(const std::vector<double>& cuts, double value) {
    return static_cast<int>(std::ranges::upper_bound(cuts, value) - cuts.begin());
  }
  [[nodiscard]] int column(Point point) const { return along(x_cuts_, point.x); }
  [[nodiscard]] int row(Point point) const { return along(y_cuts_, point.y); }

  int side_;
  std::vector<double> x_cuts_;
  std::vector<double> y_cuts_;
  SparseMatrix cells_;
};

Mesh::Mesh(std::vector<Point> vertices, std::vector<Triangle> triangles)
    : vertices_(std::move(vertices)), triangles_(std::move(triangles)) {
  check_mesh(*this);
  grid_ = std::make_shared<const Grid>(*this);
}

double Mesh::area(const Triangle& triangle) const {
  const auto [a, b, c] = corners_of(*this, triangle);
  return std::abs(cross(a, b, c)) / 2;
}

std::array<double, 3> Mesh::weights(const Triangle& triangle, Point point) const {
  const auto [a, b, c] = corners_of(*this, triangle);
  const double whole = cross(a, b, c);
  return {cross(point, b, c) / whole, cross(point, c, a) / whole, cross(point, a, b) / whole};
}

std::vector<int> Mesh::locate(std::span<const Point> points) const {
  std::vector<int> result(points.size(), -1);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const int index : grid_->near(points[i])) {
      const auto [a, b, c] = weights(triangles_[index], points[i]);
      if (a >= -kOnEdge && b >= -kOnEdge && c >= -kOnEdge) result[i] = index;
      if (a >= 0 && b >= 0 && c >= 0) break;
    }
  }
  return result;
}

SparseMatrix Mesh::design(std::span<const Point> points) const {
  constexpr double kNegligible = 1e-14;
  const std::vector<int> holders = locate(points);
  std::vector<Triplet> triplets;
  triplets.reserve(3 * points.size());
  for (int row = 0; row < std::ssize(points); ++row) {
    if (holders[row] < 0) {
      throw InputError(
          text("Point ", row, ", at (", points[row].x, ", ", points[row].y, "), is off the mesh."));
    }
    const Triangle& triangle = triangles_[holders[row]];
    const std::array<double, 3> shares = weights(triangle, points[row]);
    for (int k = 0; k < 3; ++k) {
      if (std::abs(shares[k]) > kNegligible) triplets.push_back({row, triangle[k], shares[k]});
    }
  }
  return SparseMatrix::from_triplets(static_cast<int>(points.size()),
                                     static_cast<int>(vertices_.size()), triplets);
}

}  // namespace filbert
