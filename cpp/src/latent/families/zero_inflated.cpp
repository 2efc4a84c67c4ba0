// A count family whose response is replaced by 0 with the probability `zero`. Each row has w, the
// probability that it came from the counts given its response, which is 1 unless that is 0.

#include <algorithm>
#include <cmath>
#include <utility>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "latent/families/sigmoid.h"

namespace filbert {
namespace {

// The count family's kernel, which at y = 0 is its whole log probability, and the mixing that
// follows from it.
struct ZeroMixture {
  ZeroMixture(const Family& counts, const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, bool with_third) {
    const std::size_t size = eta.size();
    counts.kernel(rows, eta, parameters.subspan(1),
                  {head(value, size), head(first, size), head(second, size),
                   head(third, with_third ? size : 0)});
    const double log_zero = std::log(parameters[0]);
    const double log_counted = std::log1p(-parameters[0]);
    fill_rows(head(w, size), [&](auto i) { return value[i] + log_counted - log_zero; });
    const Sigmoid s(head(w, size), Sigmoid::Logs::kCompute);
    for (std::size_t i = 0; i < size; ++i) {
      const bool zero = rows.response[i] == 0;
      const double counted = value[i] + log_counted;
      value[i] = zero ? std::max(counted, log_zero) + s.excess[i] : counted;
      w[i] = zero ? s.p[i] : 1;
      not_w[i] = zero ? s.q[i] : 0;
    }
  }

  // The derivative of w in the count family's log probability.
  [[nodiscard]] double w_slope(std::size_t i) const { return w[i] * not_w[i]; }
  // The same of l''.
  [[nodiscard]] double second_slope(std::size_t i) const {
    return w_slope(i) * second[i] + w_slope(i) * (not_w[i] - w[i]) * first[i] * first[i];
  }

  RowBlock value;                 // of the mixture
  RowBlock first, second, third;  // of the count family
  RowBlock w, not_w;
};

FamilyTraits zero_inflated_traits(FamilyTraits traits) {
  traits.name = "zero_inflated_" + traits.name;
  traits.concave = false;
  traits.parameters.insert(traits.parameters.begin(), zero_parameter());
  return traits;
}

class ZeroInflated final : public BuiltinFamily {
 public:
  explicit ZeroInflated(FamilyPointer counts)
      : BuiltinFamily(zero_inflated_traits(counts->traits())), counts_(std::move(counts)) {}

  [[nodiscard]] const char* reject(double response, double trials) const override {
    return counts_->reject(response, trials);
  }
  [[nodiscard]] double start(double response, double trials) const override {
    return counts_->start(response, trials);
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& logit = row.parameters[0];
    const Jet counted =
        counts_->log_density({row.response, row.trials, row.eta, row.parameters.subspan(1)});
    return where(is_equal(row.response, 0), log_add_exp(counted, logit), counted) - softplus(logit);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const ZeroMixture m(*counts_, rows, eta, parameters, !out.third.empty());
    fill_rows(out.value, [&](auto i) { return m.value[i]; });
    fill_rows(out.first, [&](auto i) { return m.w[i] * m.first[i]; });
    fill_rows(out.second, [&](auto i) {
      return m.w[i] * m.second[i] + m.w_slope(i) * m.first[i] * m.first[i];
    });
    fill_rows(out.third, [&](auto i) {
      return m.w[i] * m.third[i] +
             (2 * m.w_slope(i) * m.second[i] + m.second_slope(i)) * m.first[i];
    });
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int which,
                     const Derivatives& out) const override {
    const ZeroMixture m(*counts_, rows, eta, parameters, /*with_third=*/false);
    if (which == 0) {
      const double zero = parameters[0];
      const double odds_slope = -1 / (zero * (1 - zero));
      fill_rows(out.value, [&](auto i) { return m.not_w[i] / zero - m.w[i] / (1 - zero); });
      fill_rows(out.first, [&](auto i) { return odds_slope * m.w_slope(i) * m.first[i]; });
      fill_rows(out.second, [&](auto i) { return odds_slope * m.second_slope(i); });
      return;
    }
    RowBlock value, first, second;
    counts_->kernel_slopes(
        rows, eta, parameters.subspan(1), which - 1,
        {head(value, eta.size()), head(first, eta.size()), head(second, eta.size()), {}});
    fill_rows(out.value, [&](auto i) { return m.w[i] * value[i]; });
    fill_rows(out.first,
              [&](auto i) { return m.w[i] * first[i] + m.w_slope(i) * m.first[i] * value[i]; });
    fill_rows(out.second, [&](auto i) {
      return m.w[i] * second[i] + m.second_slope(i) * value[i] +
             2 * m.w_slope(i) * m.first[i] * first[i];
    });
  }

  double constant(double response, double trials, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    return counts_->constant(response, trials, parameters.subspan(1),
                             gradient.empty() ? gradient : gradient.subspan(1));
  }

  // The weight that the EM algorithm gives, kept from underflowing.
  void positive_weight(const Observations& rows, std::span<const double> eta,
                       std::span<const double> parameters, std::span<double> out) const override {
    const ZeroMixture m(*counts_, rows, eta, parameters, /*with_third=*/false);
    fill_rows(out, [&](auto i) { return std::max(-m.w[i] * m.second[i], 1e-12); });
  }

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override {
    counts_->mean(eta, trials, parameters.subspan(1), out);
    const double counted = 1 - parameters[0];
    for (double& value : out) value *= counted;
  }
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    if (random.uniform() < parameters[0]) return 0;
    return counts_->simulate(eta, trials, parameters.subspan(1), random);
  }
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    if (response < 0) return 0;
    const double zero = parameters[0];
    return zero + (1 - zero) * counts_->cdf(response, eta, trials, parameters.subspan(1));
  }

 private:
  FamilyPointer counts_;
};

}  // namespace

FamilyPointer zero_inflated_poisson_family() {
  return std::make_shared<ZeroInflated>(poisson_family());
}

FamilyPointer zero_inflated_negative_binomial_family() {
  return std::make_shared<ZeroInflated>(negative_binomial_family());
}

}  // namespace filbert
