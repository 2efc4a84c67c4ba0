#include "latent/families/tweedie_series.h"

#include <algorithm>

#include "latent/families/builtin.h"
#include "support/special.h"

namespace filbert {
namespace {

constexpr double kNegligible = 1e-13;
constexpr int kMostTerms = 10'000;

// Where the terms are smooth, a stride below their spread gives the same sum, so the work is
// bounded.
double stride_about(double peak, double amount_shape) {
  const double spread = std::sqrt(peak / (1 + amount_shape));
  return spread > peak / 8 ? 1 : std::max(1.0, std::floor(spread / 1.5));
}

// Sums exp(log_term(j)) over j = 1, 2, ..., for terms that are log-concave with their peak near
// `peak`, and returns the log. It passes each term's j and share of the peak to `visit`.
template <typename LogTerm, typename Visit>
double sum_amounts(double peak, double amount_shape, const LogTerm& log_term, const Visit& visit) {
  const double stride = stride_about(peak, amount_shape);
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

Jet tweedie_log_series(const Jet& shape, const Jet& log_size, const Jet& log_rate) {
  const Jet log_base = shape * log_size + log_rate;
  Jet::Row peaks, strides, shapes;
  shape.derivative({}, shapes);
  exp((log_base - shape * log(shape)) / (1 + shape)).derivative({}, peaks);
  if (!std::ranges::all_of(peaks, [](double peak) { return peak < 0x1p53; })) return std::nan("");
  fill_rows(strides, [&](auto i) { return stride_about(peaks[i], shapes[i]); });
  fill_rows(peaks, [&](auto i) { return std::max(1.0, std::round(peaks[i])); });
  const auto log_term = [&](const Jet& j) {
    return j * log_base - log_factorial(j) - log_gamma(j * shape);
  };
  const Jet peak(peaks);
  const Jet stride(strides);
  const Jet top = log_term(peak);
  Jet sum = 1;
  for (const double side : {-1, 1}) {
    for (int terms = 1; terms < kMostTerms; ++terms) {
      const Jet j = peak + side * terms * stride;
      const Jet exists = is_less(0, j);
      const Jet share = where(exists, exp(log_term(where(exists, j, 1)) - top), 0);
      sum += share;
      if (std::ranges::none_of(share.values(), [](double one) { return one > kNegligible; })) break;
    }
  }
  return top + log(sum * stride);
}

}  // namespace filbert
