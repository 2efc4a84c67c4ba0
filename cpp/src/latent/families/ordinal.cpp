// P(y <= k) = F(cut k - eta). The cuts are coefficients, and an observation reads two predictors
// that its response chooses (see with_cuts): eta less the cut above it, and the gap down to the cut
// below. The highest level has no cut above, and takes the one below.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "latent/families/levels.h"
#include "latent/families/registry.h"
#include "latent/kernels/density_kernel.h"
#include "support/special.h"

namespace filbert {
namespace {

// Each of these is a distribution F. For a middle level, `log_level` is log(F(high) - F(high -
// gap)).

struct LogisticScale {
  static double below(double x) { return logistic(x); }
  static double above(double x) { return logistic(-x); }
  static double quantile(double p) { return std::log(p / (1 - p)); }
  static Jet log_level(const Jet& lowest, const Jet& highest, const Jet& high, const Jet& gap) {
    return where(lowest + highest, 0, log1m_exp(-gap)) - where(highest, 0, softplus(-high)) -
           where(lowest, 0, softplus(where(highest, high, high - gap)));
  }
};

struct NormalScale {
  static double below(double x) { return normal_cdf(x); }
  static double above(double x) { return normal_cdf(-x); }
  static double quantile(double p) { return normal_quantile(p); }
  // An interval is mirrored into the lower tail, where its two ends keep their digits.
  static Jet log_level(const Jet& lowest, const Jet& highest, const Jet& high, const Jet& gap) {
    const Jet end = where(lowest + highest, where(highest, -high, high),
                          where(is_less(2 * high, gap), high, gap - high));
    const Jet log_below = normal_log_cdf(end);
    return log_below + where(lowest + highest, 0, log1m_exp(normal_log_cdf(end - gap) - log_below));
  }
};

struct GumbelScale {
  static double below(double x) { return -std::expm1(-std::exp(x)); }
  static double above(double x) { return std::exp(-std::exp(x)); }
  static double quantile(double p) { return std::log(-std::log1p(-p)); }
  static Jet log_level(const Jet& lowest, const Jet& highest, const Jet& high, const Jet& gap) {
    const Jet hazard = exp(high);
    const Jet before = where(lowest, 0, where(highest, hazard, exp(high - gap)));
    return where(highest, 0, log1m_exp(before - hazard)) - before;
  }
};

class CutKernel final : public DensityKernel {
 public:
  CutKernel(const FamilyPointer& family, double (*quantile)(double))
      : DensityKernel({.modelled = {{.name = "gap", .prior = {}}},
                       .parameters = {},
                       .predictors = 2,
                       .discrete = true,
                       .separable = 2,
                       .positive = 1},
                      family, std::array{0}),
        levels_(family->traits().levels.size()),
        quantile_(quantile) {}

  bool simplest_fit(const Observations& rows, std::span<const double> weights,
                    Columns out) const override {
    std::vector<double> cuts(levels_);
    for (std::size_t i = 0; i < out.rows; ++i)
      cuts[static_cast<std::size_t>(rows.response[i])] += weights[i];
    std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
    for (std::size_t k = 0; k + 1 < levels_; ++k) cuts[k] = quantile_(cuts[k] / cuts.back());
    cuts.back() = cuts[levels_ - 2];
    for (std::size_t i = 0; i < out.rows; ++i) {
      const auto level = static_cast<std::size_t>(rows.response[i]);
      out[0][i] = -cuts[level];
      out[1][i] = level == 0 ? 0 : cuts[level] - cuts[level - 1];
    }
    return true;
  }

 private:
  std::size_t levels_;
  double (*quantile_)(double);
};

template <typename Scale>
class Ordinal final : public LevelFamily {
 public:
  explicit Ordinal(Levels levels) : LevelFamily("ordinal", std::move(levels), /*ordered=*/true) {}

  // Of the two predictors.
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet lowest = is_equal(row.response, 0);
    const Jet highest = is_equal(row.response, size() - 1);
    const Jet& gap = row.parameters[0];
    return where(lowest + highest + is_less(0, gap),
                 Scale::log_level(lowest, highest, -row.eta, gap),
                 -std::numeric_limits<double>::infinity());
  }

  [[nodiscard]] std::vector<LikelihoodFactor> factors(
      std::span<const int> /*modelled*/) const override {
    return {{std::make_shared<CutKernel>(std::make_shared<Ordinal>(*this), Scale::quantile)}};
  }

  // Draws from a normal approximation can put two close cuts out of order.
  void probabilities(double eta, std::span<const double> parameters,
                     std::span<double> out) const override {
    std::array<double, kMostLevels> ends;
    std::ranges::transform(parameters, ends.begin(), [&](double cut) { return cut - eta; });
    const int last = size() - 1;
    std::sort(ends.begin(), ends.begin() + last);
    out[0] = Scale::below(ends[0]);
    out[last] = Scale::above(ends[last - 1]);
    for (int k = 1; k < last; ++k) {
      out[k] = ends[k] < 0 ? Scale::below(ends[k]) - Scale::below(ends[k - 1])
                           : Scale::above(ends[k - 1]) - Scale::above(ends[k]);
    }
  }
};

}  // namespace

FamilyPointer logit_ordinal_family(Levels levels) {
  return std::make_shared<Ordinal<LogisticScale>>(std::move(levels));
}
FamilyPointer probit_ordinal_family(Levels levels) {
  return std::make_shared<Ordinal<NormalScale>>(std::move(levels));
}
FamilyPointer cloglog_ordinal_family(Levels levels) {
  return std::make_shared<Ordinal<GumbelScale>>(std::move(levels));
}

}  // namespace filbert
