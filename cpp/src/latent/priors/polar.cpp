#include "latent/priors/polar.h"

#include <cmath>
#include <numbers>

namespace filbert {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
// The chain rule divides by the radius, so the origin is taken to be this far along the first axis.
constexpr double kLeastRadius = 1e-8;

std::array<double, 2> off_origin(std::span<const double> point) {
  if (std::hypot(point[0], point[1]) < kLeastRadius) return {kLeastRadius, 0};
  return {point[0], point[1]};
}

}  // namespace

std::array<double, 2> Polar::values(std::span<const double> point) const {
  const auto [x, y] = off_origin(point);
  return {std::exp(std::hypot(x, y)), period * std::atan2(y, x) / kFullTurn};
}

std::array<double, 2> Polar::point(double ratio, double angle) const {
  const double turn = kFullTurn * angle / period;
  return {std::log(ratio) * std::cos(turn), std::log(ratio) * std::sin(turn)};
}

void Polar::pullback(std::span<const double> point, int value, double slope,
                     std::span<double> gradient) const {
  const auto [x, y] = off_origin(point);
  const double radius = std::hypot(x, y);
  const double outward = value == 0 ? slope * std::exp(radius) / radius : 0;
  const double around = value == 1 ? slope * period / (kFullTurn * radius * radius) : 0;
  gradient[0] += outward * x - around * y;
  gradient[1] += outward * y + around * x;
}

double angle_near(double reference, double angle, double period) {
  return angle - period * std::round((angle - reference) / period);
}

}  // namespace filbert
