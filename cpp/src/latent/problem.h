#pragma once

#include "filbert/model.h"
#include "latent/coefficient_prior.h"
#include "latent/observed.h"
#include "latent/plain_regression.h"
#include "latent/priors/hyperparameters.h"
#include "latent/structure.h"

namespace filbert {

// What belongs to one response: the data, and the priors in their units.
struct Model::Problem {
  Problem(Design given_design, Response given_response);

  [[nodiscard]] const Family& family() const { return *structure.spec.family; }
  // The family's own, among the values of all parameters.
  template <typename T>
  [[nodiscard]] std::span<T> of_family(std::span<T> all) const {
    return all.subspan(structure.offsets.back().parameters);
  }

  Design design;
  const Design::Structure& structure;
  Response response;
  Observed observed;
  Hyperparameters hyper;
  PlainRegression plain;
  CoefficientPrior coefficients;
};

using Problem = Model::Problem;

}  // namespace filbert
