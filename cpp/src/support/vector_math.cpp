#include "support/vector_math.h"

#include <Eigen/Core>
#include <algorithm>

namespace filbert {
namespace {

constexpr std::size_t kLanes = 8;
using Lanes = Eigen::Array<double, kLanes, 1>;

// Left to itself, Eigen hands the ends of an array to the scalar library, which rounds differently.
// Fixed groups, with the last one padded, keep every element on the vector path.
template <typename Function>
[[gnu::flatten]] void in_lanes(std::span<const double> x, std::span<double> out,
                               const Function& function) {
  std::size_t done = 0;
  for (; done + kLanes <= x.size(); done += kLanes) {
    Lanes::Map(&out[done]) = function(Lanes::Map(&x[done]));
  }
  if (done == x.size()) return;
  Lanes padded = Lanes::Ones();
  std::ranges::copy(x.subspan(done), padded.data());
  padded = function(padded);
  std::copy_n(padded.data(), x.size() - done, &out[done]);
}

}  // namespace

void vector_exp(std::span<const double> x, std::span<double> out) {
  in_lanes(x, out, [](const Lanes& lanes) -> Lanes { return lanes.exp(); });
}

void vector_log(std::span<const double> x, std::span<double> out) {
  in_lanes(x, out, [](const Lanes& lanes) -> Lanes { return lanes.log(); });
}

// Eigen's own log1p is scalar for doubles. This one adds back what rounding 1 + x has lost, which
// matters only between -1/2 and 1.
void vector_log1p(std::span<const double> x, std::span<double> out) {
  in_lanes(x, out, [](const Lanes& lanes) -> Lanes {
    const Lanes small = lanes.max(-0.5).min(1.0);
    const Lanes rounded = small + 1;
    return (lanes + 1).log() + (small - (rounded - 1)) / rounded;
  });
}

}  // namespace filbert
