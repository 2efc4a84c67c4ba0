#include "latent/terms/sphere.h"

#include <Eigen/Geometry>
#include <cmath>
#include <numbers>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr double kRadiansInDegree = std::numbers::pi / 180;

using Space = Eigen::Vector3d;

Space in_space(const Direction& vector) { return {vector[0], vector[1], vector[2]}; }
Direction as_direction(const Space& vector) { return {vector.x(), vector.y(), vector.z()}; }

Point degrees_of(const Space& vector) {
  return {std::atan2(vector.y(), vector.x()) / kRadiansInDegree,
          std::atan2(vector.z(), vector.head<2>().norm()) / kRadiansInDegree};
}

}  // namespace

bool is_on_sphere(Point degrees) { return std::abs(degrees.x) <= 360 && std::abs(degrees.y) <= 90; }

void check_on_sphere(std::span<const Point> degrees) {
  for (int index = 0; const Point point : degrees) {
    if (!is_on_sphere(point)) {
      throw InputError(text("Point ", index, ", at (", point.x, ", ", point.y,
                            "), is not a longitude and a latitude in degrees."));
    }
    ++index;
  }
}

Direction direction_of(Point degrees) {
  const double longitude = degrees.x * kRadiansInDegree;
  const double latitude = degrees.y * kRadiansInDegree;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

Direction mean_direction(std::span<const Point> degrees) {
  Space sum = Space::Zero();
  for (const Point point : degrees) sum += in_space(direction_of(point));
  return sum.norm() > 1e-6 ? as_direction(sum.normalized()) : Direction{0, 0, 1};
}

Axes axes_at(const Direction& up) {
  const double longitude = std::atan2(up[1], up[0]);
  const Space east(-std::sin(longitude), std::cos(longitude), 0);
  return {as_direction(east), as_direction(in_space(up).cross(east)), up};
}

Direction along(const Axes& axes, const Direction& vector) {
  const auto part = [&](int k) { return in_space(axes[k]).dot(in_space(vector)); };
  return {part(0), part(1), part(2)};
}

std::array<Point, 3> flattened(const std::array<Point, 3>& degrees) {
  const Space first = in_space(direction_of(degrees[0]));
  const Space second = in_space(direction_of(degrees[1])) - first;
  const Space third = in_space(direction_of(degrees[2])) - first;
  const Space normal = second.cross(third).normalized();
  const Axes axes = axes_at(as_direction(normal.dot(first) < 0 ? -normal : normal));
  const auto corner = [&](const Space& side) {
    const Direction seen = along(axes, as_direction(kEarthRadius * side));
    return Point{seen[0], seen[1]};
  };
  return {Point{0, 0}, corner(second), corner(third)};
}

std::array<double, 3> ray_weights(const std::array<Direction, 3>& corners, const Direction& ray) {
  const Space point = in_space(ray);
  Space volumes;
  for (int k = 0; k < 3; ++k) {
    // Differences first, so that a small triangle keeps its digits.
    volumes[k] = point.dot(
        (in_space(corners[(k + 1) % 3]) - point).cross(in_space(corners[(k + 2) % 3]) - point));
  }
  volumes /= volumes.sum();
  Space met = Space::Zero();
  for (int k = 0; k < 3; ++k) met += volumes[k] * in_space(corners[k]);
  return met.dot(point) > 0 ? as_direction(volumes) : Direction{NAN, NAN, NAN};
}

AzimuthalMap::AzimuthalMap(std::span<const Point> degrees)
    : axes_(axes_at(mean_direction(degrees))) {
  check_on_sphere(degrees);
}

Point AzimuthalMap::to_plane(Point degrees) const {
  const auto [east, north, up] = along(axes_, direction_of(degrees));
  const double distance = kEarthRadius * std::atan2(std::hypot(east, north), up);
  const double bearing = std::atan2(north, east);
  return {distance * std::cos(bearing), distance * std::sin(bearing)};
}

Point AzimuthalMap::to_sphere(Point planar) const {
  const double arc = std::hypot(planar.x, planar.y) / kEarthRadius;
  const double bearing = std::atan2(planar.y, planar.x);
  const Space outward =
      std::cos(bearing) * in_space(axes_[0]) + std::sin(bearing) * in_space(axes_[1]);
  return degrees_of(std::sin(arc) * outward + std::cos(arc) * in_space(axes_[2]));
}

}  // namespace filbert
