#include "inference/results/skewed_mixture.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/special.h"

namespace filbert {
namespace {

// centre + width * (exp(bend * z) - 1) / bend for a standard normal z: a normal when bend is 0.
class SkewedNormal {
 public:
  SkewedNormal(double mean, double sd, double skewness) : centre_(mean), width_(sd) {
    if (std::abs(skewness) < 1e-6) return;
    // The coefficient of variation c of the log-normal solves c^3 + 3 c = skewness.
    const double variation = 2 * std::sinh(std::asinh(skewness / 2) / 3);
    bend_ = std::copysign(std::sqrt(std::log1p(variation * variation)), skewness);
    width_ = sd * bend_ / (variation * std::sqrt(1 + variation * variation));
    centre_ = mean - width_ * std::expm1(bend_ * bend_ / 2) / bend_;
  }

  [[nodiscard]] double at(double z) const {
    return centre_ + width_ * (bend_ == 0 ? z : std::expm1(bend_ * z) / bend_);
  }

  double cdf(double x, double& density) const {
    density = 0;
    if (width_ == 0) return x >= centre_ ? 1 : 0;
    const double plain = (x - centre_) / width_;
    if (bend_ * plain <= -1) return bend_ > 0 ? 0 : 1;
    const double z = bend_ == 0 ? plain : std::log1p(bend_ * plain) / bend_;
    density = std::exp(-0.5 * (z * z + kLogTwoPi)) / (width_ * (1 + bend_ * plain));
    return normal_cdf(z);
  }

 private:
  double centre_;
  double width_;
  double bend_ = 0;
};

// Newton's method, kept between the components' own quantiles.
double mixture_quantile(std::span<const SkewedNormal> components, std::span<const double> weights,
                        double z, double sd) {
  double low = components[0].at(z);
  double high = low;
  double x = 0;
  for (std::size_t k = 0; k < components.size(); ++k) {
    const double own = components[k].at(z);
    low = std::min(low, own);
    high = std::max(high, own);
    x += weights[k] * own;
  }
  const double probability = normal_cdf(z);
  for (int iteration = 0; iteration < 60 && high - low > 1e-8 * sd; ++iteration) {
    double excess = -probability;
    double slope = 0;
    for (std::size_t k = 0; k < components.size(); ++k) {
      double density = 0;
      excess += weights[k] * components[k].cdf(x, density);
      slope += weights[k] * density;
    }
    (excess > 0 ? high : low) = x;
    const double next = x - excess / slope;
    if (std::abs(next - x) < 1e-4 * sd) return next;
    x = next > low && next < high ? next : 0.5 * (low + high);
  }
  return x;
}

}  // namespace

Summary summarise_mixture(const EffectMarginals& mixture, std::size_t index,
                          const Interval& interval) {
  const std::vector<double>& weights = mixture.weights;
  const std::size_t stride = mixture.mean.size() / weights.size();
  std::vector<SkewedNormal> components;
  components.reserve(weights.size());
  Summary summary;
  summary.mean = mixture.mean[index];
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const std::size_t at = k * stride + index;
    components.emplace_back(mixture.mean[at], mixture.sd[at], mixture.skewness[at]);
    summary.mean += weights[k] * (mixture.mean[at] - mixture.mean[index]);
  }
  double variance = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const std::size_t at = k * stride + index;
    const double gap = mixture.mean[at] - summary.mean;
    variance += weights[k] * (mixture.sd[at] * mixture.sd[at] + gap * gap);
  }
  summary.sd = std::sqrt(variance);
  summary.lower = mixture_quantile(components, weights, -interval.z, summary.sd);
  summary.median = mixture_quantile(components, weights, 0, summary.sd);
  summary.upper = mixture_quantile(components, weights, interval.z, summary.sd);
  return summary;
}

}  // namespace filbert
