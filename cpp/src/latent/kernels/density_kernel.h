#pragma once

#include <span>
#include <vector>

#include "latent/kernels/kernel.h"

namespace filbert {

// Derives everything from a family's log density. The parameters at `modelled` have predictors.
class DensityKernel : public Kernel {
 public:
  DensityKernel(KernelTraits traits, FamilyPointer family, std::span<const int> modelled);

  [[nodiscard]] double start(double response, double trials) const override;
  void expand(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
              const Expansion& out) const override;
  void contract_third(const Observations& rows, ConstColumns eta,
                      std::span<const double> parameters, ConstSymmetric variances, Columns out,
                      Columns third) const override;
  void pullback(const Observations& rows, ConstColumns eta, std::span<const double> parameters,
                int which, ConstColumns moves, ConstSymmetric variances,
                std::span<double> out) const override;
  void positive_weight(const Observations& rows, ConstColumns eta,
                       std::span<const double> parameters, Columns out) const override;

 private:
  FamilyPointer family_;
  std::vector<int> modelled_;
};

}  // namespace filbert
