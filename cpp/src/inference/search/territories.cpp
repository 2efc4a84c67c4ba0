#include "inference/search/territories.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "support/special.h"

namespace filbert {
namespace {

constexpr int kValleyPoints = 8;
constexpr double kLogOddsAtMode = 8;
// Modes that may differ in x are told apart by theta only if each is this many sds from the border.
constexpr double kClearSds = 3;

// The share of the way from one mode to the other at which the density is lowest. Nothing if x does
// not arrive at the other's.
std::optional<double> valley_between(Job& job, const Mode& from, const Mode& to) {
  job.laplace.finder.start_from(from.x);
  Vector gradient(from.peak.point.size());
  std::pair lowest{std::numeric_limits<double>::infinity(), 0.5};
  for (int count = 1; count <= kValleyPoints; ++count) {
    const double share = static_cast<double>(count) / kValleyPoints;
    const Vector theta = from.peak.point + share * (to.peak.point - from.peak.point);
    const double value = job.laplace.log_density(as_span(theta), as_span(gradient));
    job.progress.advance();
    if (count < kValleyPoints) lowest = std::min(lowest, {value, share});
  }
  return to.shares_x_with(job.laplace, false) ? std::optional(lowest.second) : std::nullopt;
}

}  // namespace

Territories::Territories(Job& job, std::span<const Mode> modes)
    : size_(static_cast<int>(modes.size())) {
  for (int second = 1; second < size_; ++second) {
    for (int first = 0; first < second; ++first) {
      const Mode& a = modes[first];
      const Mode& b = modes[second];
      Vector gap = a.peak.point - b.peak.point;
      Vector normal = gap;
      DenseCholesky pooled;
      if (pooled.factorize(a.peak.covariance() + b.peak.covariance())) pooled.solve(normal);
      const bool clear = job.problem.concave() || normal.dot(gap) > 2 * kClearSds * kClearSds;
      const std::optional<double> valley = clear ? valley_between(job, a, b) : std::nullopt;
      if (!valley) {
        gap = a.eta - b.eta;
        normal = gap.cwiseQuotient((a.row_variances + b.row_variances).cwiseMax(1e-290));
      }
      const double share = valley.value_or(0.5);
      normal *= kLogOddsAtMode / (std::min(share, 1 - share) * normal.dot(gap));
      const double offset = normal.dot((valley ? a.peak.point : a.eta) - share * gap);
      borders_.push_back({first, second, !valley, std::move(normal), offset});
    }
  }
}

double Territories::log_share(int mode, const Vector& theta, const Vector& eta) const {
  if (size_ == 1) return 0;
  std::vector<double> scores(size_);
  for (const auto& [first, second, in_eta, normal, offset] : borders_) {
    const double log_odds = normal.dot(in_eta ? eta : theta) - offset;
    scores[first] -= softplus(-log_odds);
    scores[second] -= softplus(log_odds);
  }
  return scores[mode] - log_sum_exp(scores);
}

}  // namespace filbert
