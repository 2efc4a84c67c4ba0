#include "filbert/random.h"

#include <cmath>

namespace filbert {
namespace {

std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

// Marsaglia and Tsang's ziggurat: layers of equal area under exp(-x^2 / 2), the lowest with the
// tail.
struct Ziggurat {
  static constexpr std::size_t kLayers = 256;
  static constexpr double kTailStart = 3.6541528853610088;
  static constexpr double kArea = 0.00492867323399;

  std::array<double, kLayers + 1> edge{};
  std::array<double, kLayers + 1> height{};

  Ziggurat() noexcept {
    edge[1] = kTailStart;
    height[1] = std::exp(-0.5 * kTailStart * kTailStart);
    edge[0] = kArea / height[1];
    for (std::size_t i = 2; i < kLayers; ++i) {
      height[i] = height[i - 1] + kArea / edge[i - 1];
      edge[i] = std::sqrt(-2 * std::log(height[i]));
    }
    height[kLayers] = 1;
  }

  double draw(Random& random) const {
    for (;;) {
      const std::uint64_t bits = random();
      const std::size_t layer = bits % kLayers;
      const double x =
          static_cast<double>(static_cast<std::int64_t>(bits) >> 11) * 0x1p-52 * edge[layer];
      if (std::abs(x) < edge[layer + 1]) return x;
      if (layer == 0) return std::copysign(tail(random), x);
      const double y = height[layer] + random.uniform() * (height[layer + 1] - height[layer]);
      if (y < std::exp(-0.5 * x * x)) return x;
    }
  }

  static double tail(Random& random) {
    for (;;) {
      const double excess = -std::log(random.uniform()) / kTailStart;
      if (-2 * std::log(random.uniform()) > excess * excess) return kTailStart + excess;
    }
  }
};

const Ziggurat& ziggurat() {
  static const Ziggurat table;
  return table;
}

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream) {
  std::uint64_t state = split_mix(seed) ^ stream;
  state = split_mix(state);
  for (auto& word : state_) word = split_mix(state);
}

double Random::normal() { return ziggurat().draw(*this); }

void Random::fill_normal(std::span<double> values) {
  const Ziggurat& table = ziggurat();
  Random local = *this;  // stays in registers
  for (double& value : values) value = table.draw(local);
  *this = local;
}

// Marsaglia and Tsang's method, which needs a shape of at least 1.
double Random::gamma(double shape) {
  const double shrink = shape < 1 ? std::pow(uniform(), 1 / shape) : 1.0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  for (;;) {
    const double x = normal();
    const double root = 1 + c * x;
    const double v = root * root * root;
    if (root > 0 && !(std::log(uniform()) >= 0.5 * x * x + d * (1 - v + std::log(v)))) {
      return shrink * d * v;
    }
  }
}

}  // namespace filbert
