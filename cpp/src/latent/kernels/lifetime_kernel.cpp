// With z = shape (log y - eta), an exact time has l = f(z) + log(shape / y), and one censored on
// the right has l = f(z), where f is the log of z's density or of its upper tail. A block of rows
// with any other bounds is left to the jets.

#include "latent/kernels/lifetime_kernel.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "latent/families/bounded.h"
#include "latent/families/builtin.h"
#include "latent/families/sigmoid.h"
#include "latent/kernels/density_kernel.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// f and its derivatives at z, for rows whose `exact` is 1 or 0.
struct NoiseSeries {
  [[nodiscard]] std::span<double> of(RowBlock& block) const { return head(block, size); }

  std::size_t size;
  RowBlock exact, z, f, f1, f2, f3;
};

// In each of these, the shape is the family's parameter to the power kPower.

struct WeibullSeries {
  static constexpr double kPower = 1;
  static void fill(NoiseSeries& s) {
    vector_exp(s.of(s.z), s.f3);
    for (std::size_t i = 0; i < s.size; ++i) {
      s.f2[i] = s.f3[i] = -s.f3[i];
      s.f1[i] = s.exact[i] + s.f3[i];
      s.f[i] = s.exact[i] * s.z[i] + s.f3[i];
    }
  }
};

struct LogLogisticSeries {
  static constexpr double kPower = 1;
  static void fill(NoiseSeries& s) {
    const Sigmoid curve(s.of(s.z), Sigmoid::Logs::kCompute);
    for (std::size_t i = 0; i < s.size; ++i) {
      const double count = 1 + s.exact[i];
      s.f[i] = s.exact[i] * s.z[i] - count * (std::max(s.z[i], 0.0) + curve.excess[i]);
      s.f1[i] = s.exact[i] - count * curve.p[i];
      s.f2[i] = -count * curve.p[i] * curve.q[i];
      s.f3[i] = s.f2[i] * (curve.q[i] - curve.p[i]);
    }
  }
};

struct LogNormalSeries {
  static constexpr double kPower = -1;
  static void fill(NoiseSeries& s) {
    constexpr double kUnderflows = 35;
    RowBlock hazard;
    std::ranges::fill(s.of(s.f), 1.0);
    for (std::size_t i = 0; i < s.size; ++i) {
      if (s.exact[i] == 0) s.f[i] = std::erfc(s.z[i] / std::numbers::sqrt2) / 2;
    }
    vector_log(s.of(s.f), s.f);
    for (std::size_t i = 0; i < s.size; ++i) {
      if (s.z[i] > kUnderflows) s.f[i] = normal_log_cdf(-s.z[i]);
    }
    const auto log_density = [&](auto i) { return -(s.z[i] * s.z[i] + kLogTwoPi) / 2; };
    fill_rows(s.of(hazard), [&](auto i) { return log_density(i) - s.f[i]; });
    vector_exp(s.of(hazard), hazard);
    for (std::size_t i = 0; i < s.size; ++i) {
      const bool exact = s.exact[i] != 0;
      const double excess = hazard[i] - s.z[i];
      s.f[i] = exact ? log_density(i) : s.f[i];
      s.f1[i] = exact ? -s.z[i] : -hazard[i];
      s.f2[i] = exact ? -1 : -hazard[i] * excess;
      s.f3[i] = exact ? 0 : hazard[i] * (1 - excess * (excess + hazard[i]));
    }
  }
};

bool are_lifetimes(std::span<const Bounds> rows) {
  return std::ranges::all_of(rows, [](const Bounds& own) {
    return (own.low > 0) & ((own.high == own.low) | (own.high == kOpenEnd));
  });
}

template <typename Series>
class LifetimeKernel final : public DensityKernel {
 public:
  LifetimeKernel(KernelTraits traits, FamilyPointer family)
      : DensityKernel(std::move(traits), std::move(family), {}) {}

  void expand(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
              const Expansion& out) const override {
    if (!are_lifetimes(rows.bounds)) return DensityKernel::expand(rows, eta, parameters, out);
    const double shape = std::pow(parameters[0], Series::kPower);
    const auto first = out.first[0];
    const auto second = out.second(0, 0);
    const auto third = out.third[0];
    for (const auto sum : {out.value, first, second, third}) std::ranges::fill(sum, 0.0);
    for_summands(rows, eta[0], shape, [&](const NoiseSeries& s, const RowBlock& sign) {
      fill_rows(out.value, [&](auto i) { return out.value[i] + sign[i] * s.f[i]; });
      fill_rows(first, [&](auto i) { return first[i] - sign[i] * shape * s.f1[i]; });
      fill_rows(second, [&](auto i) { return second[i] + sign[i] * shape * shape * s.f2[i]; });
      fill_rows(third,
                [&](auto i) { return third[i] - sign[i] * shape * shape * shape * s.f3[i]; });
    });
  }

  void contract_third(const Observations& rows, ConstColumns eta,
                      std::span<const double> parameters, ConstSymmetric variances, Columns out,
                      Columns third) const override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): that one goes through `expand`
    Kernel::contract_third(rows, eta, parameters, variances, out, third);
  }

  void pullback(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
                int which, ConstColumns moves, ConstSymmetric variances,
                std::span<double> out) const override {
    if (!are_lifetimes(rows.bounds))
      return DensityKernel::pullback(rows, eta, parameters, which, moves, variances, out);
    const double shape = std::pow(parameters[0], Series::kPower);
    const double log_shape_slope = Series::kPower / parameters[0];
    const auto move = moves[0];
    const auto variance = variances(0, 0);
    std::ranges::fill(out, 0.0);
    for_summands(rows, eta[0], shape, [&](const NoiseSeries& s, const RowBlock& sign) {
      fill_rows(out, [&](auto i) {
        const double slope = s.exact[i] + s.z[i] * s.f1[i] -
                             move[i] * shape * (s.f1[i] + s.z[i] * s.f2[i]) +
                             variance[i] * shape * shape * (s.f2[i] + s.z[i] * s.f3[i] / 2);
        return out[i] + sign[i] * log_shape_slope * slope;
      });
    });
  }

 private:
  // Calls add(series, sign) for the rows' exits, with log(shape / y) in f, and for any entries.
  template <typename Add>
  static void for_summands(const Observations& rows, std::span<const double> eta, double shape,
                           const Add& add) {
    const auto bounds = rows.bounds;
    const double log_shape = std::log(shape);
    NoiseSeries s;
    RowBlock logs;
    RowBlock sign;
    s.size = eta.size();
    vector_log(rows.response, logs);
    fill_rows(s.of(s.exact), [&](auto i) { return bounds[i].high < kOpenEnd ? 1.0 : 0.0; });
    fill_rows(s.of(s.z), [&](auto i) { return shape * (logs[i] - eta[i]); });
    Series::fill(s);
    fill_rows(s.of(s.f), [&](auto i) { return s.f[i] + s.exact[i] * (log_shape - logs[i]); });
    std::ranges::fill(s.of(sign), 1.0);
    add(s, sign);

    if (std::ranges::none_of(bounds, [](const Bounds& own) { return own.entry > 0; })) return;
    fill_rows(s.of(sign), [&](auto i) { return bounds[i].entry > 0 ? -1.0 : 0.0; });
    fill_rows(s.of(logs), [&](auto i) { return sign[i] < 0 ? bounds[i].entry : 1; });
    vector_log(s.of(logs), logs);
    std::ranges::fill(s.of(s.exact), 0.0);
    fill_rows(s.of(s.z), [&](auto i) { return sign[i] < 0 ? shape * (logs[i] - eta[i]) : 0; });
    Series::fill(s);
    add(s, sign);
  }
};

}  // namespace

KernelPointer lifetime_kernel(KernelTraits traits, FamilyPointer censored, const Family& whole) {
  if (dynamic_cast<const BuiltinFamily*>(&whole) == nullptr) return nullptr;
  const auto make = [&]<typename Series>(Series) -> KernelPointer {
    return std::make_shared<LifetimeKernel<Series>>(std::move(traits), std::move(censored));
  };
  const std::string& name = whole.traits().name;
  if (name == "weibull") return make(WeibullSeries{});
  if (name == "loglogistic") return make(LogLogisticSeries{});
  return name == "lognormal" ? make(LogNormalSeries{}) : nullptr;
}

}  // namespace filbert
