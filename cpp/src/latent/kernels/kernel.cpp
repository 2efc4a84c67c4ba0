#include "latent/kernels/kernel.h"

#include <algorithm>

#include "latent/kernels/density_kernel.h"

namespace filbert {

void Kernel::contract_third(const Observations& rows, ConstColumns eta,
                            std::span<const double> parameters, ConstSymmetric variances,
                            Columns out, Columns third) const {
  expand(rows, eta, parameters, {{}, {}, {}, third});
  for (std::size_t i = 0; i < out.rows; ++i) out[0][i] = third[0][i] * variances.diagonal[0][i];
}

void Kernel::pullback(const Observations& /*rows*/, ConstColumns /*eta*/,
                      std::span<const double> /*parameters*/, int /*which*/, ConstColumns /*moves*/,
                      ConstSymmetric /*variances*/, std::span<double> out) const {
  std::ranges::fill(out, 0.0);
}

KernelTraits kernel_traits(const Family& family, std::span<const int> modelled) {
  const FamilyTraits& own = family.traits();
  KernelTraits traits{.modelled = {},
                      .parameters = {},
                      .predictors = 1 + static_cast<int>(modelled.size()),
                      .has_units = own.link == FamilyTraits::Link::kIdentity,
                      .quadratic = own.quadratic && modelled.empty(),
                      .concave = own.concave && modelled.empty(),
                      .robust = !own.concave,
                      .discrete = own.discrete,
                      .separable = own.separable ? 1 : 0};
  for (int j = 0; const Parameter& parameter : own.parameters) {
    const bool has_predictor = std::ranges::find(modelled, j++) != modelled.end();
    (has_predictor ? traits.modelled : traits.parameters).push_back(parameter);
  }
  return traits;
}

std::vector<LikelihoodFactor> factors_of(const FamilyPointer& family,
                                         std::span<const int> modelled) {
  if (const auto* compound = dynamic_cast<const CompoundFamily*>(family.get()))
    return compound->factors(modelled);
  if (modelled.empty()) return {{family_kernel(family)}};
  return {{std::make_shared<DensityKernel>(kernel_traits(*family, modelled), family, modelled)}};
}

}  // namespace filbert
