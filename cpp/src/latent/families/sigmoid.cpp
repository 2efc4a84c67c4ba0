#include "latent/families/sigmoid.h"

#include <cmath>

#include "support/vector_math.h"

namespace filbert {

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
  if (logs == Logs::kCompute) vector_log1p(odds, odds);
}

void logit_mean(std::span<const double> eta, std::span<const double> trials,
                std::span<double> out) {
  const Sigmoid s(eta, Sigmoid::Logs::kSkip);
  fill_rows(out, [&](auto i) { return trials[i] * s.p[i]; });
}

}  // namespace filbert
