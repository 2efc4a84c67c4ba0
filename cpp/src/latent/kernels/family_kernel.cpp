#include <array>
#include <utility>

#include "latent/kernels/kernel.h"

namespace filbert {
namespace {

class FamilyKernel final : public Kernel {
 public:
  explicit FamilyKernel(FamilyPointer family)
      : Kernel(kernel_traits(*family, {})), family_(std::move(family)) {}

  [[nodiscard]] double start(double response, double trials) const override {
    return family_->start(response, trials);
  }

  void expand(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
              const Expansion& out) const override {
    family_->kernel(rows, eta[0], parameters,
                    {out.value, out.first[0], out.second.diagonal[0], out.third[0]});
  }

  void pullback(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
                int which, ConstColumns moves, ConstSymmetric variances,
                std::span<double> out) const override {
    std::array<double, kFamilyBlock> slope;
    std::array<double, kFamilyBlock> curvature;
    family_->kernel_slopes(
        rows, eta[0], parameters, which,
        {out, std::span(slope).first(out.size()), std::span(curvature).first(out.size()), {}});
    const auto move = moves[0];
    const auto variance = variances.diagonal[0];
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] += move[i] * slope[i] + 0.5 * variance[i] * curvature[i];
  }

  void positive_weight(const Observations& rows, ConstColumns eta,
                       std::span<const double> parameters, Columns out) const override {
    family_->positive_weight(rows, eta[0], parameters, out[0]);
  }

  double constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                   std::span<double> gradient) const override {
    return family_->constants(outcomes, parameters, gradient);
  }

 private:
  FamilyPointer family_;
};

}  // namespace

KernelPointer family_kernel(FamilyPointer family) {
  return std::make_shared<FamilyKernel>(std::move(family));
}

}  // namespace filbert
