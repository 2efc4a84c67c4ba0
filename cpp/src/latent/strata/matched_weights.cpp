#include "latent/strata/matched_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace filbert {
namespace {

// The total weight has no bound as one share nears 1, while the matrix has settled long before.
constexpr double kLargestShare = 1 - 1e-6;
constexpr double kSettledShare = 1e-13;
constexpr int kMostShareSteps = 60;
constexpr double kLeastDivisor = 1e-14;

}  // namespace

// Newton's method in the largest share, within a bracket. The others follow from it, and over what
// it leaves they must sum to 1.
void MatchedWeights::set(std::span<const double> variances) {
  largest_ = std::ranges::max_element(variances) - variances.begin();
  const double most = variances[largest_];
  shares_.assign(variances.size(), 0);
  total_ = 0;
  if (!(most > 0)) return;
  double a = std::min(0.5, most / std::reduce(variances.begin(), variances.end()));
  double low = 0;
  double high = kLargestShare;
  for (int count = 1;; ++count) {
    double excess = -1;
    double slope = 0;
    for (std::size_t i = 0; i < variances.size(); ++i) {
      if (i == largest_) continue;
      const double ratio = variances[i] / most;
      const double root = std::sqrt(std::max(1 - 4 * ratio * a * (1 - a), kLeastDivisor));
      const double rate = 2 * ratio / (1 + root);
      shares_[i] = rate * a * (1 - a);
      excess += rate * a;
      slope += rate * (1 + rate * a * (1 - 2 * a) / root);
    }
    (excess < 0 ? low : high) = a;
    if (std::abs(excess) < kSettledShare || high - low < kSettledShare || count == kMostShareSteps)
      break;
    const double next = a - excess / slope;
    a = next > low && next < high ? next : (low + high) / 2;
  }
  shares_[largest_] = a;
  total_ = most / (a * (1 - a));
}

// The slope of v[i] in d[j] is a[i]^2, and on the diagonal 1 - 2 a[i] more, which may be 0 for the
// largest share. So that row is solved for last.
void MatchedWeights::pullback(std::span<double> gradient) const {
  const auto diagonal = [&](std::size_t i) { return std::max(1 - 2 * shares_[i], kLeastDivisor); };
  double pulled = 0;
  double spread = 1;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    if (i == largest_) continue;
    const double factor = shares_[i] * shares_[i] / diagonal(i);
    pulled += factor * gradient[i];
    spread += factor;
  }
  const double a = shares_[largest_];
  const double divisor = (1 - 2 * a) * spread + a * a;
  const double own =
      std::abs(divisor) < kLeastDivisor ? 0 : (gradient[largest_] * spread - pulled) / divisor;
  const double common = (a * a * own + pulled) / spread;
  for (std::size_t i = 0; i < gradient.size(); ++i)
    gradient[i] = i == largest_ ? own : (gradient[i] - common) / diagonal(i);
}

}  // namespace filbert
