#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "filbert/family.h"

// What the built-in families share. In their files y is the response, n the trials and mu the mean.

namespace filbert {

class BuiltinFamily : public Family {
 public:
  explicit BuiltinFamily(FamilyTraits traits) : traits_(std::move(traits)) {}

  [[nodiscard]] const FamilyTraits& traits() const final { return traits_; }

 private:
  FamilyTraits traits_;
};

// Scratch space for one call. Fill it before reading it.
using RowBlock = std::array<double, kFamilyBlock>;

inline std::span<double> head(RowBlock& block, std::size_t rows) { return {block.data(), rows}; }

// out[i] = formula(i), in a loop that the compiler vectorises. An unwanted output is empty, so it
// costs nothing.
template <typename Formula>
void fill_rows(std::span<double> out, const Formula& formula) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = formula(i);
}

// An exponent is capped here where an infinite result could be multiplied by zero.
inline constexpr double kLargestExponent = 700;

// Above this count a plain kernel is so large that its rounding would disturb an optimiser. Such a
// row's kernel is minus half its deviance instead, and its constant is the saturated likelihood.
inline constexpr double kLargeCount = 1e5;

bool has_large_count(std::span<const double> counts);

// Calls revise(i) for each count above kLargeCount.
template <typename Revise>
void for_large_counts(std::span<const double> counts, const Revise& revise) {
  if (!has_large_count(counts)) return;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > kLargeCount) revise(i);
  }
}

// The log of the Poisson probability of a count at a mean equal to it. The saturated likelihoods of
// the other families are sums of these.
double saturated_poisson(double count);

// For Family::reject.
const char* unless_count(double response);
const char* unless_positive(double response);
const char* unless_finite(double response);

// The probability of a zero that the rest of a family does not account for, "zero".
Parameter zero_parameter();
// The residual standard deviation, "sigma".
Parameter sigma_parameter();
// A shape or precision: larger values mean less noise. `median` is that of its default prior.
Parameter concentration_parameter(const char* name, double median, Parameter::Boundary boundary);

}  // namespace filbert
