#include "latent/families/variates.h"

#include <algorithm>
#include <cmath>

#include "support/special.h"

// Large counts are split at an order statistic (Knuth, Seminumerical Algorithms, 3.4.1) until
// inversion is quick.

namespace filbert {
namespace {

constexpr double kInversionMean = 30;

// Walks up from `mass`, the probability of 0, where ratio(k) is P(k + 1) / P(k).
template <typename Ratio>
double invert_counts(double mass, const Ratio& ratio, Random& random) {
  double count = 0;
  for (double left = random.uniform() - mass; left > 0 && mass > 0; left -= mass) {
    mass *= ratio(count++);
  }
  return count;
}

// A small shape's draw underflows, but its log does not.
double draw_log_gamma(double shape, Random& random) {
  const double boosted = std::log(random.gamma(shape + 1));
  return boosted + std::log(random.uniform()) / shape;
}

}  // namespace

double draw_beta(double a, double b, Random& random) {
  if (std::min(a, b) < 1) {
    const double first = draw_log_gamma(a, random);
    return logistic(first - draw_log_gamma(b, random));
  }
  const double first = random.gamma(a);
  return first / (first + random.gamma(b));
}

double draw_binomial(double trials, double p, Random& random) {
  if (trials == 1) return random.uniform() < p ? 1 : 0;
  double successes = 0;
  while (trials * std::min(p, 1 - p) > kInversionMean) {
    const double rank = std::ceil(trials * p);
    const double split = draw_beta(rank, trials + 1 - rank, random);
    if (split < p) {
      successes += rank;
      trials -= rank;
      p = (p - split) / (1 - split);
    } else {
      trials = rank - 1;
      p /= split;
    }
  }
  const double rare = std::min(p, 1 - p);
  const auto ratio = [&](double k) { return (trials - k) / (k + 1) * rare / (1 - rare); };
  const double count =
      std::min(trials, invert_counts(std::exp(trials * std::log1p(-rare)), ratio, random));
  return successes + (p > 0.5 ? trials - count : count);
}

double draw_poisson(double mean, Random& random) {
  // Beyond this, doubles no longer hold every whole number.
  if (!(mean < 0x1p52)) return mean * (1 + random.normal() / std::sqrt(mean));
  double events = 0;
  while (mean > kInversionMean) {
    const double rank = std::floor(mean);
    const double arrival = random.gamma(rank);
    if (arrival > mean) return events + draw_binomial(rank - 1, mean / arrival, random);
    events += rank;
    mean -= arrival;
  }
  const auto ratio = [&](double k) { return mean / (k + 1); };
  return events + invert_counts(std::exp(-mean), ratio, random);
}

}  // namespace filbert
