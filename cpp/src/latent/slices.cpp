#include "latent/slices.h"

#include <algorithm>
#include <array>
#include <utility>

#include "latent/families/builtin.h"
#include "latent/families/density.h"

namespace filbert {

Slices::Slices(const Problem& problem, int factor, std::span<const int> observations)
    : factor_(problem.layout.factors[factor]),
      observations_(observations),
      first_alike_(observations.size()),
      storage_(observations.size() *
               (kPairs * traits().predictors + pair_count(traits().predictors))) {
  const ObservedFactor& observed = problem.observed.factors[factor];
  for (const int row : observations) {
    const std::size_t i = values_.size();
    values_.push_back(observed.values[row]);
    trials_.push_back(observed.trials[row]);
    if (!observed.bounds.empty()) bounds_.push_back(observed.bounds[row]);
    int& alike = first_alike_[i] = traits().discrete ? 0 : static_cast<int>(i);
    while (values_[alike] != values_[i] || trials_[alike] != trials_[i]) ++alike;
  }
}

Columns Slices::columns(Place place) {
  return {storage_.data() + size() * place * traits().predictors, size(), size()};
}

void Slices::start_at(std::span<const double> eta) {
  const ConstColumns all = factor_.columns(eta, 0, factor_.count);
  for (int k = 0; k < traits().predictors; ++k)
    fill_rows(origin()[k], [&](auto i) { return all[k][observations_[i]]; });
}

ConstColumns Slices::move_to(std::span<const double> t) {
  for (int k = 0; k < traits().predictors; ++k) {
    fill_rows(columns(kEta)[k], [&, from = origin()[k], along = direction()[k]](auto i) {
      return from[i] + t[i] * along[i];
    });
  }
  return columns(kEta);
}

void Slices::expand(std::span<const double> t, std::span<const double> parameters,
                    const Derivatives& out) {
  const Columns first = out.first.empty() ? Columns() : columns(kFirst);
  const Symmetric second =
      out.second.empty() ? Symmetric() : Symmetric{columns(kSecond), columns(kPairs)};
  factor_.kernel->expand({values_, trials_, bounds_}, move_to(t), factor_.parameters(parameters),
                         {out.value, first, second, {}});
  std::ranges::fill(out.first, 0.0);
  std::ranges::fill(out.second, 0.0);
  for (int k = 0; k < traits().predictors; ++k) {
    const auto along = direction()[k];
    fill_rows(out.first, [&](auto i) { return out.first[i] + along[i] * first[k][i]; });
    for (int j = 0; j < traits().predictors; ++j) {
      fill_rows(out.second, [&, other = direction()[j], entry = second(k, j)](auto i) {
        return out.second[i] + along[i] * other[i] * entry[i];
      });
    }
  }
}

void Slices::positive_weight(std::span<const double> t, std::span<const double> parameters,
                             std::span<double> out) {
  if (traits().predictors > 1) {
    RowBlock slope;
    expand(t, parameters, {{}, head(slope, size()), out, {}});
    fill_rows(out, [&](auto i) { return safe_weight(slope[i], out[i], /*has_units=*/true); });
    return;
  }
  factor_.kernel->positive_weight({values_, trials_, bounds_}, move_to(t),
                                  factor_.parameters(parameters), Columns(out));
  fill_rows(out, [&, along = direction()[0]](auto i) { return out[i] * along[i] * along[i]; });
}

void Slices::kernel_at(ConstColumns eta, std::span<const double> parameters,
                       std::span<double> out) const {
  factor_.kernel->expand({values_, trials_, bounds_}, eta, factor_.parameters(parameters),
                         {out, {}, {}, {}});
}

void Slices::constants(std::span<const double> parameters, std::span<double> out) const {
  for (std::size_t i = 0; i < size(); ++i) {
    const std::array outcome{Outcome{values_[i], trials_[i], 1}};
    out[i] = std::cmp_less(first_alike_[i], i)
                 ? out[first_alike_[i]]
                 : factor_.kernel->constants(outcome, factor_.parameters(parameters), {});
  }
}

}  // namespace filbert
