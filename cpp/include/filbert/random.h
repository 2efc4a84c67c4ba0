#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace filbert {

// A stream of random numbers (xoshiro256++). Each task takes its own `stream` of the job's seed, so
// results do not depend on which thread runs it. It is a UniformRandomBitGenerator.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const result_type result = std::rotl(a + d, 23) + a;
    const result_type shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }
  double normal();
  void fill_normal(std::span<double> values);
  // With scale 1.
  double gamma(double shape);

 private:
  std::array<std::uint64_t, 4> state_{};
};

}  // namespace filbert
