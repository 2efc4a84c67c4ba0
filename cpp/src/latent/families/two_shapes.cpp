#include "latent/families/two_shapes.h"

#include <algorithm>
#include <array>

#include "latent/families/sigmoid.h"
#include "support/polynomial.h"
#include "support/vector_math.h"

namespace filbert {

// Every x is stepped up to z = x + kSteps, where Stirling's series holds, so nothing branches.
ScaledDerivatives stirling_errors(std::span<const double> x, int order) {
  constexpr int kSteps = 8;
  // The series in 1 / z^2, and its derivatives times z, z^2 and z^3.
  constexpr auto kSeries = [] {
    std::array<std::array<double, 7>, 4> series{
        {{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156}}};
    for (int n = 1; n < 4; ++n) {
      for (int k = 0; k < 7; ++k) series[n][k] = -(2 * k + n) * series[n - 1][k];
    }
    return series;
  }();

  ScaledDerivatives out;
  RowBlock log_step, product;
  fill_rows(head(log_step, x.size()), [&](auto i) { return kSteps / x[i]; });
  vector_log1p(head(log_step, x.size()), log_step);  // log(z / x)
  // The value alone needs two divisions where the derivatives need eight.
  for (std::size_t i = 0; order == 0 && i < x.size(); ++i) {
    const double inverse = 1 / (x[i] + kSteps);
    double ratios = 1;
    for (int k = 1; k < kSteps; ++k) ratios *= (x[i] + k) * inverse;
    product[i] = 1 / ratios;
    out.value[i] =
        polynomial(kSeries[0], inverse * inverse) * inverse + (x[i] + 0.5) * log_step[i] - kSteps;
  }
  for (std::size_t i = 0; order > 0 && i < x.size(); ++i) {
    const double z = x[i] + kSteps;
    double sum = 0;
    double squares = 0;
    double cubes = 0;
    product[i] = 1;
    for (int k = 1; k < kSteps; ++k) {
      const double inverse = 1 / (x[i] + k);
      const double ratio = x[i] * inverse;
      product[i] *= z * inverse;
      sum += ratio;
      squares += ratio * ratio;
      cubes += ratio * ratio * ratio;
    }
    const double inverse = 1 / z;
    const double rho = x[i] * inverse;
    const auto at_z = [&](int k) { return polynomial(kSeries[k], inverse * inverse) * inverse; };
    out.value[i] = at_z(0) + (x[i] + 0.5) * log_step[i] - kSteps;
    out.first[i] = rho * (at_z(1) - 0.5) + x[i] * log_step[i] - 0.5 - sum;
    out.second[i] = rho * rho * (at_z(2) + 0.5) - kSteps * rho + 0.5 + squares;
    out.third[i] = rho * rho * rho * (at_z(3) - 1) + kSteps * rho * (1 + rho) - 1 - 2 * cubes;
  }
  vector_log(head(product, x.size()), product);
  fill_rows(head(out.value, x.size()), [&](auto i) { return out.value[i] + product[i]; });
  return out;
}

struct TwoShapeFamily::Sides {
  Sides(const TwoShapeFamily& family, const Observations& rows, std::span<const double> eta,
        double precision)
      : s(eta, Sigmoid::Logs::kSkip),
        f(one_side(family, precision, s.p, rows.response)),
        g(one_side(family, precision, s.q, complement(rows))) {}

  // The chain rule's sums over the two sides, by the order of the derivative.
  [[nodiscard]] double first(const RowBlock& a, const RowBlock& b, std::size_t i) const {
    return s.q[i] * a[i] - s.p[i] * b[i];
  }
  [[nodiscard]] double second(const RowBlock& a, const RowBlock& b, std::size_t i) const {
    return s.q[i] * s.q[i] * a[i] + s.p[i] * s.p[i] * b[i];
  }
  [[nodiscard]] double first(std::size_t i) const { return first(f.first, g.first, i); }
  [[nodiscard]] double second(std::size_t i) const { return second(f.second, g.second, i); }
  [[nodiscard]] double tilt(std::size_t i) const { return s.q[i] - s.p[i]; }

  RowBlock scratch;
  Sigmoid s;
  ScaledDerivatives f, g;

 private:
  std::span<const double> complement(const Observations& rows) {
    const auto rest = head(scratch, rows.response.size());
    fill_rows(rest, [&](auto i) { return rows.trials[i] - rows.response[i]; });
    return rest;
  }

  static ScaledDerivatives one_side(const TwoShapeFamily& family, double precision,
                                    const RowBlock& share, std::span<const double> outcome) {
    constexpr double kSmallestShape = 1e-280;
    RowBlock storage;
    const auto shape = head(storage, outcome.size());
    fill_rows(shape, [&](auto i) { return std::max(precision * share[i], kSmallestShape); });
    return family.side(shape, outcome);
  }
};

void TwoShapeFamily::kernel(const Observations& rows, std::span<const double> eta,
                            std::span<const double> parameters, const Derivatives& out) const {
  const Sides k(*this, rows, eta, parameters[0]);
  fill_rows(out.value, [&](auto i) { return k.f.value[i] + k.g.value[i]; });
  fill_rows(out.first, [&](auto i) { return k.first(i); });
  fill_rows(out.second, [&](auto i) { return k.second(i) + k.tilt(i) * k.first(i); });
  fill_rows(out.third, [&](auto i) {
    const double p = k.s.p[i];
    const double q = k.s.q[i];
    return q * q * q * k.f.third[i] - p * p * p * k.g.third[i] + 3 * k.tilt(i) * k.second(i) +
           (1 - 6 * p * q) * k.first(i);
  });
}

void TwoShapeFamily::kernel_slopes(const Observations& rows, std::span<const double> eta,
                                   std::span<const double> parameters, int /*which*/,
                                   const Derivatives& out) const {
  const Sides k(*this, rows, eta, parameters[0]);
  const double inverse = 1 / parameters[0];
  const auto first = [&](auto i) { return k.first(i) + k.first(k.f.second, k.g.second, i); };
  fill_rows(out.value, [&](auto i) { return inverse * (k.f.first[i] + k.g.first[i]); });
  fill_rows(out.first, [&](auto i) { return inverse * first(i); });
  fill_rows(out.second, [&](auto i) {
    return inverse * (2 * k.second(i) + k.second(k.f.third, k.g.third, i) + k.tilt(i) * first(i));
  });
}

void TwoShapeFamily::mean(std::span<const double> eta, std::span<const double> trials,
                          std::span<const double> /*parameters*/, std::span<double> out) const {
  logit_mean(eta, trials, out);
}

}  // namespace filbert
