// A count family, given that its response is above 0.

#include <algorithm>
#include <cmath>
#include <utility>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"

namespace filbert {
namespace {

FamilyTraits truncated_traits(FamilyTraits traits) {
  traits.name = "zero_truncated_" + traits.name;
  traits.concave = traits.parameters.empty();  // the Poisson stays an exponential family
  return traits;
}

class ZeroTruncated final : public BuiltinFamily {
 public:
  explicit ZeroTruncated(FamilyPointer counts)
      : BuiltinFamily(truncated_traits(counts->traits())), counts_(std::move(counts)) {}

  [[nodiscard]] const char* reject(double response, double trials) const override {
    return response == 0 ? "above 0" : counts_->reject(response, trials);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response - 0.5);
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    return counts_->log_density(row) -
           log1m_exp(counts_->log_density({0, row.trials, row.eta, row.parameters}));
  }

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override {
    RowBlock log_none;
    counts_->kernel({std::span(kZeroCounts).first(eta.size()), trials}, eta, parameters,
                    {head(log_none, eta.size()), {}, {}, {}});
    counts_->mean(eta, trials, parameters, out);
    fill_rows(out, [&](auto i) { return out[i] > 0 ? out[i] / -std::expm1(log_none[i]) : 0; });
  }

  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    constexpr int kTries = 3;
    if (std::exp(eta) == 0) return 0;  // no exposure
    for (int count = 0; count < kTries; ++count) {
      if (const double y = counts_->simulate(eta, trials, parameters, random); y != 0) return y;
    }
    const double share = random.uniform();
    double below = 0;
    double above = 1;
    while (above < 0x1p52 && cdf(above, eta, trials, parameters) < share)
      below = std::exchange(above, 2 * above);
    while (above - below > 1) {
      const double middle = std::floor((below + above) / 2);
      (cdf(middle, eta, trials, parameters) < share ? below : above) = middle;
    }
    return above;
  }

  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    constexpr double kLeastAboveZero = 1e-9;  // with less, rounding is all that is left of it
    if (response < 1) return 0;
    const double none = counts_->cdf(0, eta, trials, parameters);
    if (1 - none < kLeastAboveZero) return 1;
    return std::clamp((counts_->cdf(response, eta, trials, parameters) - none) / (1 - none), 0.0,
                      1.0);
  }

 private:
  static constexpr RowBlock kZeroCounts{};  // at which a count's kernel is its log probability
  FamilyPointer counts_;
};

}  // namespace

FamilyPointer zero_truncated(FamilyPointer counts) {
  return std::make_shared<ZeroTruncated>(std::move(counts));
}

}  // namespace filbert
