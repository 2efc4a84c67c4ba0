// The binomial family with the probit and the complementary log-log link.

#include <algorithm>
#include <array>
#include <cmath>

#include "latent/families/binomial.h"
#include "latent/families/registry.h"
#include "support/polynomial.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// log Phi(x) and its derivatives, from the hazard phi(x) / Phi(x) and its excess over -x.
struct ProbitOutcome {
  double value;
  double hazard;
  double excess;

  [[nodiscard]] double second() const { return -hazard * excess; }
  [[nodiscard]] double third() const { return hazard * (excess * (excess + hazard) - 1); }
};

// The two outcomes of each row of a block: the likelier at |eta|, and the rarer at -|eta|.
class ProbitBlock {
 public:
  ProbitBlock(std::span<const double> eta, bool with_values) : eta_(eta) {
    const auto tail = head(tail_, eta.size());
    const auto density = head(density_, eta.size());
    fill_rows(tail, [&](auto i) { return normal_cdf(-std::min(std::abs(eta[i]), kFar)); });
    fill_rows(density, [&](auto i) { return -(eta[i] * eta[i] + kLogTwoPi) / 2; });
    vector_exp(density, density);
    const auto logs = head(log_likelier_, eta.size());
    fill_rows(logs, [&](auto i) { return -tail[i]; });
    log_rarer_ = log_likelier_;
    if (!with_values) return;
    vector_log1p(logs, logs);
    vector_log(tail, log_rarer_);
  }

  [[nodiscard]] ProbitOutcome likelier(std::size_t i) const {
    const double hazard = density_[i] / (1 - tail_[i]);
    return {log_likelier_[i], hazard, hazard + std::abs(eta_[i])};
  }

  [[nodiscard]] ProbitOutcome rarer(std::size_t i) const {
    const double size = std::abs(eta_[i]);
    if (size < kFar) return {log_rarer_[i], density_[i] / tail_[i], density_[i] / tail_[i] - size};
    constexpr std::array kExcess{1.0, -2.0, 10.0, -74.0, 706.0, -8162.0};
    const double excess = polynomial(kExcess, 1 / (size * size)) / size;
    return {normal_log_cdf(-size), size + excess, excess};
  }

 private:
  static constexpr double kFar = 30;  // from here on, series replace what would underflow or cancel

  std::span<const double> eta_;
  RowBlock tail_;
  RowBlock density_;
  RowBlock log_likelier_{};
  RowBlock log_rarer_;
};

class ProbitBinomial final : public Binomial {
 public:
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    return log_density_at(row, normal_log_cdf(row.eta), normal_log_cdf(-row.eta));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> /*parameters*/, const Derivatives& out) const override {
    const ProbitBlock block(eta, !out.value.empty());
    for (std::size_t i = 0; i < eta.size(); ++i) {
      const double sign = eta[i] > 0 ? 1 : -1;
      const double likely = eta[i] > 0 ? rows.response[i] : rows.trials[i] - rows.response[i];
      const double rare = rows.trials[i] - likely;
      const ProbitOutcome a = block.likelier(i);
      const ProbitOutcome b = block.rarer(i);
      if (!out.value.empty()) out.value[i] = likely * a.value + rare * b.value;
      if (!out.first.empty()) out.first[i] = sign * (likely * a.hazard - rare * b.hazard);
      if (!out.second.empty()) out.second[i] = likely * a.second() + rare * b.second();
      if (!out.third.empty()) out.third[i] = sign * (likely * a.third() - rare * b.third());
    }
    revise_large_counts(rows, eta, out.value);
  }

 private:
  [[nodiscard]] double link(double p) const override { return normal_quantile(p); }
  [[nodiscard]] double success(double eta) const override { return normal_cdf(eta); }
  [[nodiscard]] double failure(double eta) const override { return normal_cdf(-eta); }
};

// With m = exp(eta), a failure has the log probability -m, and a success has the slope
// h = m / (exp(m) - 1).
class CloglogBinomial final : public Binomial {
 public:
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    return log_density_at(row, log1m_exp(-exp(row.eta)), -exp(row.eta));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> /*parameters*/, const Derivatives& out) const override {
    constexpr double kSmall = 0.1;  // below this m, a series gives 1 - h
    constexpr std::array kSeries{1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600};
    const auto y = rows.response;
    const auto n = rows.trials;
    RowBlock m, q, h, gap;  // q is the probability of a failure, and gap is 1 - h - m
    fill_rows(head(m, eta.size()), [&](auto i) { return std::min(eta[i], kLargestExponent); });
    vector_exp(head(m, eta.size()), m);
    fill_rows(head(q, eta.size()), [&](auto i) { return -m[i]; });
    vector_exp(head(q, eta.size()), q);
    for (std::size_t i = 0; i < eta.size(); ++i) {
      const bool small = m[i] < kSmall;
      const double shortfall = m[i] * (0.5 - m[i] * polynomial(kSeries, m[i] * m[i]));
      const double ratio = m[i] * q[i] / (1 - q[i]);
      h[i] = small ? 1 - shortfall : ratio;
      gap[i] = (small ? shortfall : 1 - ratio) - m[i];
    }
    // A success has the probability 1 - q, which is also m q / h.
    fill_rows(out.value, [&](auto i) { return m[i] < kSmall ? -(gap[i] + m[i]) : -q[i]; });
    vector_log1p(out.value, out.value);
    fill_rows(out.value, [&](auto i) {
      const double log_success = m[i] < kSmall ? eta[i] - m[i] - out.value[i] : out.value[i];
      return y[i] * log_success - (n[i] - y[i]) * m[i];
    });
    fill_rows(out.first, [&](auto i) { return y[i] * h[i] - (n[i] - y[i]) * m[i]; });
    fill_rows(out.second, [&](auto i) { return y[i] * h[i] * gap[i] - (n[i] - y[i]) * m[i]; });
    fill_rows(out.third, [&](auto i) {
      return y[i] * (h[i] * gap[i] * (gap[i] - h[i]) - h[i] * m[i]) - (n[i] - y[i]) * m[i];
    });
    revise_large_counts(rows, eta, out.value);
  }

 private:
  [[nodiscard]] double link(double p) const override { return std::log(-std::log1p(-p)); }
  [[nodiscard]] double success(double eta) const override { return -std::expm1(-std::exp(eta)); }
  [[nodiscard]] double failure(double eta) const override { return std::exp(-std::exp(eta)); }
};

}  // namespace

FamilyPointer probit_binomial_family() { return std::make_shared<ProbitBinomial>(); }

FamilyPointer cloglog_binomial_family() { return std::make_shared<CloglogBinomial>(); }

}  // namespace filbert
