#include "latent/families/sigmoid.h"

#include <array>
#include <cmath>

#include "support/polynomial.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// log(1 + x) for x from 0 to 1. It is 2 atanh(s) with s at most 1/3, whose series needs no range
// reduction and so takes a third of the time of a general logarithm.
double log1p_of_fraction(double x) {
  constexpr std::array kEven{2.0,      2.0 / 5,  2.0 / 9,  2.0 / 13,
                             2.0 / 17, 2.0 / 21, 2.0 / 25, 2.0 / 29};
  constexpr std::array kOdd{2.0 / 3,  2.0 / 7,  2.0 / 11, 2.0 / 15,
                            2.0 / 19, 2.0 / 23, 2.0 / 27, 2.0 / 31};
  const double s = x / (2 + x);
  const double square = s * s;
  return s * (polynomial(kEven, square * square) + square * polynomial(kOdd, square * square));
}

}  // namespace

Sigmoid::Sigmoid(std::span<const double> x, Logs logs) {
  const auto odds = head(excess, x.size());  // of the less likely outcome
  fill_rows(odds, [&](auto i) { return -std::abs(x[i]); });
  vector_exp(odds, odds);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double likelier = 1 / (1 + odds[i]);
    const double rarer = odds[i] * likelier;
    p[i] = x[i] > 0 ? likelier : rarer;
    q[i] = x[i] > 0 ? rarer : likelier;
  }
  if (logs == Logs::kCompute) fill_rows(odds, [&](auto i) { return log1p_of_fraction(odds[i]); });
}

void logit_mean(std::span<const double> eta, std::span<const double> trials,
                std::span<double> out) {
  const Sigmoid s(eta, Sigmoid::Logs::kSkip);
  fill_rows(out, [&](auto i) { return trials[i] * s.p[i]; });
}

}  // namespace filbert
