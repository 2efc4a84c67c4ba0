#pragma once

#include <array>
#include <cstddef>

namespace filbert {

// terms[0] + terms[1] x + terms[2] x^2 + ...
template <std::size_t kCount>
constexpr double polynomial(const std::array<double, kCount>& terms, double x) {
  double sum = terms.back();
  for (std::size_t k = kCount - 1; k-- > 0;) sum = sum * x + terms[k];
  return sum;
}

}  // namespace filbert
