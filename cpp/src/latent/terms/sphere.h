#pragma once

#include <array>
#include <span>

#include "filbert/mesh.h"

// Points of the sphere, which are given in degrees, as vectors in space.

namespace filbert {

using Direction = std::array<double, 3>;
using Axes = std::array<Direction, 3>;  // east, north and up

bool is_on_sphere(Point degrees);
// Throws InputError unless all are.
void check_on_sphere(std::span<const Point> degrees);

Direction direction_of(Point degrees);
// Any direction, if the points have no mean.
Direction mean_direction(std::span<const Point> degrees);
Axes axes_at(const Direction& up);
// The same vector in terms of the axes.
Direction along(const Axes& axes, const Direction& vector);

// The flat triangle between three points, in its own plane: km to the east and to the north.
std::array<Point, 3> flattened(const std::array<Point, 3>& degrees);
// The weights of a flat triangle's corners where a ray meets its plane; NaN if it does not.
std::array<double, 3> ray_weights(const std::array<Direction, 3>& corners, const Direction& ray);

}  // namespace filbert
