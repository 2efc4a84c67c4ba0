#include "latent/families/tweedie_series.h"

#include <algorithm>

#include "latent/families/builtin.h"
#include "support/special.h"

namespace filbert {
namespace {

// Sums exp(log_term(j)) over j = 1, 2, ..., for terms that are log-concave with their peak near
// `peak`, and returns the log. It passes each term's j and share of the peak to `visit`. Where the
// terms are smooth, a stride below their spread gives the same sum, so the work is bounded.
template <typename LogTerm, typename Visit>
double sum_amounts(double peak, double amount_shape, const LogTerm& log_term, const Visit& visit) {
  constexpr double kNegligible = 1e-13;
  constexpr int kMostTerms = 10'000;
  const double spread = std::sqrt(peak / (1 + amount_shape));
  const double stride = spread > peak / 8 ? 1 : std::max(1.0, std::floor(spread / 1.5));
  const double below = std::max(1.0, std::floor(peak));
  const double log_below = log_term(below);
  const double log_above = log_term(below + stride);
  const double top = std::max(log_below, log_above);
  double sum = 0;
  const auto walk = [&](double j, double log_first, double step) {
    double share = std::exp(log_first - top);
    for (int terms = 0; share > kNegligible && terms < kMostTerms; ++terms) {
      sum += share;
      visit(j, share);
      j += step;
      share = j < 1 ? 0 : std::exp(log_term(j) - top);
    }
  };
  walk(below, log_below, -stride);
  walk(below + stride, log_above, stride);
  return top + std::log(sum * stride);
}

}  // namespace

double TweedieShape::cdf(double response, double eta) const {
  if (response < 0) return 0;
  const double expected = expected_amounts(eta);
  const double none = std::exp(-expected);
  if (response == 0 || none == 1) return none;
  const double scaled = response / amount_scale(eta);
  double total = 0;
  double below = 0;
  sum_amounts(
      expected, amount_shape,
      [&](double j) { return saturated_poisson(j) - half_deviance(j, expected); },
      [&](double j, double share) {
        total += share;
        below += share * gamma_cdf(scaled, j * amount_shape);
      });
  return none + (1 - none) * below / total;
}

TweedieSeries::TweedieSeries(const TweedieShape& shape)
    : t_(shape),
      log_unit_(std::log(-shape.low * shape.dispersion)),
      log_rate_(-std::log(shape.high * shape.dispersion)) {}

TweedieSeries::Gammas TweedieSeries::gammas(double j) {
  const auto place = static_cast<std::size_t>(j < kKept ? j : 0);  // 0 holds any term, briefly
  if (!known_[place]) {
    kept_[place] = {log_gamma(j + 1) + log_gamma(j * t_.amount_shape),
                    digamma(j * t_.amount_shape)};
    known_[place] = place > 0;
  }
  return kept_[place];
}

double TweedieSeries::constant(double y, double weight, std::span<double> gradient) {
  const double shape = t_.amount_shape;
  const double log_y = std::log(y);
  const double log_size = log_y - log_unit_;
  const double log_base = shape * log_size + log_rate_;
  double total = 0;
  double amounts = 0;
  double shape_slope = 0;
  const double log_sum = sum_amounts(
      t_.expected_amounts(log_y), shape,
      [&](double j) { return j * log_base - gammas(j).log_divisor; },
      [&](double j, double share) {
        if (gradient.empty()) return;
        total += share;
        amounts += share * j;
        shape_slope += share * j * (log_size - gammas(j).slope);
      });
  if (!gradient.empty()) {
    gradient[0] -= weight / total * (1 + shape) * amounts / t_.dispersion;
    gradient[1] += weight / total *
                   (amounts * (shape / t_.low + 1 / t_.high) - shape_slope / (t_.low * t_.low));
  }
  return log_sum - log_y;
}

}  // namespace filbert
