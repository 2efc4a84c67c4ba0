// With r = y - eta and s = df sigma^2, each row has d = 1 / (s + r^2) and u = r^2 d, which runs
// from 0 for a perfect fit to 1 for a far outlier.

#include <cmath>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "latent/families/tails.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

struct StudentResiduals {
  StudentResiduals(const Observations& rows, std::span<const double> eta,
                   std::span<const double> parameters, std::span<double> log_ratio) {
    const double s = parameters[1] * parameters[0] * parameters[0];
    for (std::size_t i = 0; i < eta.size(); ++i) {
      r[i] = rows.response[i] - eta[i];
      d[i] = 1 / (s + r[i] * r[i]);
      u[i] = r[i] * r[i] * d[i];
    }
    const double inverse = 1 / s;
    fill_rows(log_ratio, [&](auto i) { return r[i] * r[i] * inverse; });
    vector_log1p(log_ratio, log_ratio);  // log(1 + r^2 / s)
  }

  RowBlock r, d, u;
};

Parameter df_parameter() {
  return {.name = "df",
          .initial = 8,
          .prior = Prior::gamma(2, 0.1),
          .boundary = Parameter::Boundary::kUpper};
}

class StudentT final : public BuiltinFamily {
 public:
  StudentT()
      : BuiltinFamily({.name = "student_t",
                       .parameters = {sigma_parameter(), df_parameter()},
                       .concave = false}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return unless_finite(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override { return response; }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& log_sigma = row.parameters[0];
    const Jet df = exp(row.parameters[1]);
    const Jet ratio = square(row.response - row.eta) * exp(-2 * log_sigma - row.parameters[1]);
    return log_rising_excess(0.5 * df, 0.5) - (log_sigma + kLogTwoPi / 2) -
           0.5 * (df + 1) * log1p(ratio);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    const Jet t = (row.response - row.eta) * exp(-row.parameters[0]);
    return student_t_log_tail(t, exp(row.parameters[1]), upper);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const double power = parameters[1] + 1;
    const double normaliser =
        log_rising_excess(parameters[1] / 2, 0.5) - std::log(parameters[0]) - kLogTwoPi / 2;
    const StudentResiduals t(rows, eta, parameters, out.value);
    fill_rows(out.value, [&](auto i) { return normaliser - power / 2 * out.value[i]; });
    fill_rows(out.first, [&](auto i) { return power * t.d[i] * t.r[i]; });
    fill_rows(out.second, [&](auto i) { return power * t.d[i] * (2 * t.u[i] - 1); });
    fill_rows(out.third,
              [&](auto i) { return power * t.d[i] * t.d[i] * t.r[i] * (8 * t.u[i] - 6); });
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int which,
                     const Derivatives& out) const override {
    // Both parameters act through log s; df also acts through the power.
    const double sigma = parameters[0];
    const double df = parameters[1];
    const double by_scale = (df + 1) * (which == 0 ? 2 / sigma : 1 / df);
    const double by_power = which == 0 ? 0 : 1;
    const double normaliser = which == 0 ? -1 / sigma : log_rising_excess_slope(df / 2, 0.5) / 2;
    const StudentResiduals t(rows, eta, parameters, out.value);
    fill_rows(out.value, [&](auto i) {
      return normaliser + (by_scale * t.u[i] - by_power * out.value[i]) / 2;
    });
    fill_rows(out.first,
              [&](auto i) { return t.d[i] * t.r[i] * (by_power - by_scale * (1 - t.u[i])); });
    fill_rows(out.second, [&](auto i) {
      const double u = t.u[i];
      return t.d[i] * (by_scale * (1 - u) * (1 - 4 * u) - by_power * (1 - 2 * u));
    });
  }

  // The weight of iteratively reweighted least squares, whose steps never overshoot.
  void positive_weight(const Observations& rows, std::span<const double> eta,
                       std::span<const double> parameters, std::span<double> out) const override {
    const double power = parameters[1] + 1;
    const StudentResiduals t(rows, eta, parameters, {});
    fill_rows(out, [&](auto i) { return power * t.d[i]; });
  }

  // The centre, which is the mean wherever that exists.
  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> /*parameters*/, std::span<double> out) const override {
    fill_rows(out, [&](auto i) { return eta[i]; });
  }
  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    const double scale =
        parameters[0] * std::sqrt(parameters[1] / 2 / random.gamma(parameters[1] / 2));
    return eta + scale * random.normal();
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return student_t_cdf((response - eta) / parameters[0], parameters[1]);
  }
};

}  // namespace

FamilyPointer student_t_family() { return std::make_shared<StudentT>(); }

}  // namespace filbert
