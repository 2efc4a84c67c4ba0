#include <cmath>
#include <numbers>
#include <vector>

#include "check.h"
#include "filbert/errors.h"
#include "filbert/terms.h"

namespace {

using filbert::Mesh;
using filbert::Point;
using filbert::testing::check;
using filbert::testing::check_near;

constexpr int kSide = 7;

// Squares of one unit, each cut in two, after a linear map of the plane.
Mesh lattice(double x_scale, double y_scale) {
  std::vector<Point> vertices;
  std::vector<filbert::Triangle> triangles;
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) {
      vertices.push_back({i * x_scale, j * y_scale});
      if (i == 0 || j == 0) continue;
      const int last = i * kSide + j;
      triangles.push_back({last - kSide - 1, last - 1, last});
      triangles.push_back({last - kSide - 1, last, last - kSide});
    }
  }
  return {vertices, triangles};
}

double log_determinant(const filbert::TermPointer& term, const std::vector<double>& parameters) {
  const auto precision = term->precision();
  std::vector<double> values(term->layout().pattern.entries());
  std::vector<double> mean(term->layout().size());
  check(precision->fill(parameters, values, mean), "the precision is positive definite");
  return precision->log_determinant({});
}

void anisotropy_is_a_stretch_of_the_mesh() {
  const auto stretched = filbert::terms::matern(lattice(1, 1), {}, {}, {}, {.anisotropic = true});
  const auto round = filbert::terms::matern(lattice(2, 0.5));
  check_near(log_determinant(stretched, {1.5, 3, 4, 90}), log_determinant(round, {1.5, 3}), 1e-9,
             "a range four times as long to the north");
}

void a_barrier_everywhere_shortens_the_range() {
  const Mesh mesh = lattice(1, 1);
  const filbert::terms::MaternOptions options{.barrier = std::vector(mesh.triangles().size(), true),
                                              .barrier_fraction = 0.25};
  check_near(log_determinant(filbert::terms::matern(mesh, {}, {}, {}, options), {1.5, 12}),
             log_determinant(filbert::terms::matern(mesh), {1.5, 3}), 1e-9, "a quarter of it");
  filbert::testing::check_throws<filbert::InputError>(
      [&] { filbert::terms::matern(mesh, {}, {}, {}, {.barrier = {true}}); }, "too few flags");
}

void a_face_of_an_octahedron_holds_an_eighth_of_the_sphere() {
  const Mesh face({{180, 0}, {-90, 0}, {25, 90}}, {{0, 1, 2}}, filbert::Surface::kSphere);
  const double radius = filbert::kEarthRadius;
  check_near(face.area({0, 1, 2}), std::numbers::sqrt3 / 2 * radius * radius, 1e-3, "its area");
  const std::vector<Point> points{{225, 30}, {-135, 30}, {45, -30}, {-135, -1}};
  check(face.locate(points) == std::vector{0, 0, -1, -1}, "neither the antipode nor the south");
}

void a_map_keeps_distances_from_its_centre() {
  const filbert::AzimuthalMap map(std::vector<Point>{{170, 40}});
  const Point planar = map.to_plane({-10, 80});
  check_near(planar.y, filbert::kEarthRadius * std::numbers::pi / 3, 1e-8, "over the pole");
  check_near(map.to_sphere(planar).x, -10, 1e-10, "and back");
}

}  // namespace

int main() {
  anisotropy_is_a_stretch_of_the_mesh();
  a_barrier_everywhere_shortens_the_range();
  a_face_of_an_octahedron_holds_an_eighth_of_the_sphere();
  a_map_keeps_distances_from_its_centre();
  return filbert::testing::exit_status();
}
