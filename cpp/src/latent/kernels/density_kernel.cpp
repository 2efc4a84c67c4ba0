#include "latent/kernels/density_kernel.h"

#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "latent/families/density.h"
#include "support/text.h"

namespace filbert {
namespace {

// out += share * tr(V l''), differentiated once more in `variable`.
void add_trace_slope(const Jet& l, int predictors, int variable, ConstSymmetric variances,
                     JetRows some, double share, std::span<double> out) {
  Jet::Row third;
  for (int i = 0; i < predictors; ++i) {
    for (int j = 0; j <= i; ++j) {
      l.derivative({i, j, variable}, third);
      const auto variance = some.of(variances(i, j));
      const double factor = i == j ? share : 2 * share;
      for (std::size_t row = 0; row < out.size(); ++row)
        out[row] += factor * variance[row] * third[row];
    }
  }
}

}  // namespace

DensityKernel::DensityKernel(KernelTraits traits, FamilyPointer family,
                             std::span<const int> modelled)
    : Kernel(std::move(traits)),
      family_(std::move(family)),
      modelled_(modelled.begin(), modelled.end()) {
  if (this->traits().predictors + (this->traits().parameters.empty() ? 0 : 1) > Jet::kVariables) {
    throw InputError(text("The family '", family_->traits().name,
                          "' can have formulas for at most ", Jet::kVariables - 2,
                          " of its parameters."));
  }
}

double DensityKernel::start(double response, double trials) const {
  return family_->start(response, trials);
}

void DensityKernel::expand(const Observations& rows, ConstColumns eta,
                           std::span<const double> parameters, const Expansion& out) const {
  int order = out.first.empty() ? 0 : 1;
  if (!out.second.diagonal.empty()) order = 2;
  if (!out.third.empty()) order = 3;
  DerivedDensity density(*family_, modelled_, parameters, order);
  for (const JetRows some : jet_rows(eta.rows)) {
    const Jet l = density.at(rows, eta, some);
    l.derivative({}, some.of(out.value));
    for (int i = 0; i < traits().predictors; ++i) {
      l.derivative({i}, some.of(out.first[i]));
      for (int j = 0; j <= i; ++j) l.derivative({i, j}, some.of(out.second(i, j)));
      l.derivative({i, i, i}, some.of(out.third[i]));
    }
  }
}

void DensityKernel::contract_third(const Observations& rows, ConstColumns eta,
                                   std::span<const double> parameters, ConstSymmetric variances,
                                   Columns out, Columns third) const {
  DerivedDensity density(*family_, modelled_, parameters, Jet::kOrder);
  for (const JetRows some : jet_rows(eta.rows)) {
    const Jet l = density.at(rows, eta, some);
    for (int k = 0; k < traits().predictors; ++k) {
      l.derivative({k, k, k}, some.of(third[k]));
      std::ranges::fill(some.of(out[k]), 0.0);
      add_trace_slope(l, traits().predictors, k, variances, some, 1, some.of(out[k]));
    }
  }
}

void DensityKernel::pullback(const Observations& rows, ConstColumns eta,
                             std::span<const double> parameters, int which, ConstColumns moves,
                             ConstSymmetric variances, std::span<double> out) const {
  const int last = traits().predictors;
  DerivedDensity density(*family_, modelled_, parameters, Jet::kOrder, which);
  Jet::Row mixed;
  for (const JetRows some : jet_rows(eta.rows)) {
    const Jet l = density.at(rows, eta, some);
    const auto slope = some.of(out);
    l.derivative({last}, slope);
    for (int k = 0; k < last; ++k) {
      l.derivative({k, last}, mixed);
      const auto move = some.of(moves[k]);
      for (std::size_t row = 0; row < slope.size(); ++row) slope[row] += move[row] * mixed[row];
    }
    add_trace_slope(l, last, last, variances, some, 0.5, slope);
  }
}

void DensityKernel::positive_weight(const Observations& rows, ConstColumns eta,
                                    std::span<const double> parameters, Columns out) const {
  DerivedDensity density(*family_, modelled_, parameters, 2);
  Jet::Row slope;
  for (const JetRows some : jet_rows(eta.rows)) {
    const Jet l = density.at(rows, eta, some);
    for (int k = 0; k < traits().predictors; ++k) {
      const auto weight = some.of(out[k]);
      l.derivative({k}, slope);
      l.derivative({k, k}, weight);
      for (std::size_t row = 0; row < weight.size(); ++row)
        weight[row] = safe_weight(slope[row], weight[row], k == 0 && traits().has_units);
    }
  }
}

}  // namespace filbert
