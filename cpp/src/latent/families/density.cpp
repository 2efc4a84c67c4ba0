#include "latent/families/density.h"

#include "support/special.h"

namespace filbert {
namespace {

template <typename Number>
Number linked(const Parameter& parameter, const Number& value) {
  using std::log;
  if (std::isinf(parameter.lower) && std::isinf(parameter.upper)) return value;
  if (std::isinf(parameter.upper)) return log(value - parameter.lower);
  if (std::isinf(parameter.lower)) return log(parameter.upper - value);
  return log(value - parameter.lower) - log(parameter.upper - value);
}

}  // namespace

double to_link(const Parameter& parameter, double value) { return linked(parameter, value); }

double from_link(const Parameter& parameter, double predictor) {
  if (std::isinf(parameter.lower) && std::isinf(parameter.upper)) return predictor;
  if (std::isinf(parameter.upper)) return parameter.lower + std::exp(predictor);
  if (std::isinf(parameter.lower)) return parameter.upper - std::exp(predictor);
  return parameter.lower + (parameter.upper - parameter.lower) * logistic(predictor);
}

DerivedDensity::DerivedDensity(const Family& family, std::span<const int> modelled,
                               std::span<const double> scalars, int order, int varied)
    : family_(family),
      modelled_(modelled),
      order_(order),
      parameters_(modelled.size() + scalars.size()) {
  for (int j = 0, next = 0; j < std::ssize(parameters_); ++j) {
    if (std::ranges::find(modelled, j) != modelled.end()) continue;
    const Parameter& parameter = family.traits().parameters[j];
    if (next == varied) {
      Jet value(scalars[next]);
      value.vary(1 + static_cast<int>(modelled.size()), order);
      parameters_[j] = linked(parameter, value);
    } else {
      parameters_[j] = to_link(parameter, scalars[next]);
    }
    ++next;
  }
}

Jet DerivedDensity::at(const Observations& rows, ConstColumns predictors, JetRows some) {
  Jet eta(some.of(predictors[0]));
  eta.vary(0, order_);
  for (int k = 1; const int j : modelled_) {
    parameters_[j] = Jet(some.of(predictors[k]));
    parameters_[j].vary(k++, order_);
  }
  return family_.log_density({Jet(some.of(rows.response)), Jet(some.of(rows.trials)), eta,
                              parameters_, some.of(rows.bounds)});
}

}  // namespace filbert
