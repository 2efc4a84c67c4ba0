// Each function has an expansion that converges quickly for the smaller of its two tails. The other
// tail is the complement of that one, and so both keep their digits.

#include "latent/families/tails.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace filbert {
namespace {

constexpr int kMostTailTerms = 5000;

// The slopes count too: at a whole shape a fraction ends early, and its slope in the shape goes on.
bool is_negligible(const Jet& change) {
  constexpr double kNegligibleChange = 1e-14;
  const auto matters = [](double value) { return std::abs(value) > kNegligibleChange; };
  if (std::ranges::any_of(change.values(), matters)) return false;
  Jet::Row slopes;
  for (int variable = 0; variable < Jet::kVariables && change.order() > 0; ++variable) {
    change.derivative({variable}, slopes);
    if (std::ranges::any_of(slopes, matters)) return false;
  }
  return true;
}

// first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, where term(n) gives the pair (an, bn).
template <typename Term>
Jet continued_fraction(const Jet& first, const Term& term) {
  Jet result = first;
  Jet above = first;
  Jet below = 0;
  for (int n = 1; n <= kMostTailTerms; ++n) {
    const auto [a, b] = term(n);
    below = 1 / (b + a * below);
    above = b + a / above;
    const Jet ratio = above * below;
    result = result * ratio;
    if (n % 2 == 0 && is_negligible(ratio - 1)) break;
  }
  return result;
}

// 1 + x / (shape + 1) + x^2 / ((shape + 1) (shape + 2)) + ...
Jet lower_gamma_series(const Jet& x, const Jet& shape) {
  Jet sum = 1;
  Jet term = 1;
  for (int n = 1; n <= kMostTailTerms && !is_negligible(term); ++n) {
    term = term * x / (shape + n);
    sum += term;
  }
  return sum;
}

Jet wanted_tail(const Jet& log_tail, const Jet& is_upper, const Jet& upper) {
  return where(is_equal(is_upper, upper), log_tail, log1m_exp(log_tail));
}

}  // namespace

bool any_row(const Jet& condition) {
  return std::ranges::any_of(condition.values(), [](double holds) { return holds != 0; });
}

Jet gamma_log_tail(const Jet& log_x, const Jet& shape, const Jet& upper) {
  const Jet x = exp(log_x);
  const Jet high = is_less(shape + 1, x);
  Jet factor = 0;
  if (any_row(1 - high)) factor = log(lower_gamma_series(where(high, 0, x), shape) / shape);
  if (any_row(high)) {
    constexpr double kQuickToConverge = 1e6;
    const Jet first = where(high, x + 1 - shape, kQuickToConverge);
    const Jet fraction =
        continued_fraction(first, [&](int n) { return std::pair(n * (shape - n), first + 2 * n); });
    factor = where(high, -log(fraction), factor);
  }
  return wanted_tail(shape * log_x - x - log_gamma(shape) + factor, high, upper);
}

Jet beta_log_tail(const Jet& log_x, const Jet& log_rest, const Jet& a, const Jet& b,
                  const Jet& upper) {
  const Jet sum = a + b;
  const Jet high = is_less(a + 1, exp(log_x) * (sum + 2));
  const Jet x = exp(where(high, log_rest, log_x));
  const Jet near = where(high, b, a);
  const Jet far = where(high, a, b);
  const Jet fraction = continued_fraction(1, [&](int n) {
    const int m = n / 2;
    const Jet top = n % 2 == 0 ? m * (far - m) : -(near + m) * (sum + m);
    return std::pair(top * x / ((near + (n - 1)) * (near + n)), Jet(1));
  });
  // log B(a, b), in a form that keeps its digits as `a` grows.
  const Jet log_beta = log_gamma(b) - log_rising_excess(a, b) - b * log(a);
  return wanted_tail(a * log_x + b * log_rest - log_beta - log(near * fraction), high, upper);
}

Jet student_t_log_tail(const Jet& t, const Jet& df, const Jet& upper) {
  constexpr double kLeastSize = 1e-9;  // the log of t^2 is taken
  const Jet size = where(is_less(t, 0), -t, t);
  const Jet ratio = square(size + kLeastSize * is_less(size, kLeastSize)) / df;
  const Jet log_x = -log1p(ratio);
  const Jet beyond = beta_log_tail(log_x, log(ratio) + log_x, 0.5 * df, 0.5, 0);
  return wanted_tail(beyond - std::numbers::ln2, 1 - is_less(t, 0), upper);
}

}  // namespace filbert
