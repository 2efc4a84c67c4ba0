#pragma once

#include <algorithm>

#include "filbert/model.h"
#include "latent/coefficient_prior.h"
#include "latent/noiseless/exact_rows.h"
#include "latent/observed.h"
#include "latent/plain_regression.h"
#include "latent/priors/hyperparameters.h"
#include "latent/row_sums.h"
#include "latent/structure.h"

namespace filbert {

// What belongs to one response: the data, and the priors in their units.
struct Model::Problem {
  Problem(Design given_design, Response given_response);
  // The same model and priors, for a response with more of its values missing.
  Problem(const Problem& whole, Response fewer);

  [[nodiscard]] bool quadratic() const { return layout.quadratic; }
  [[nodiscard]] bool concave() const { return layout.concave; }
  // The predictor that a working coefficient belongs to. The line of a term that only its sharers'
  // rows reach counts as the last one's.
  [[nodiscard]] int segment_of_coefficient(int working) const {
    return std::min(structure.fixed.segment_of(working),
                    static_cast<int>(layout.segments.size()) - 1);
  }
  // For one worker, where they spare it the rows.
  [[nodiscard]] std::optional<SummedRows> summed_rows(int threads) const {
    if (!sums || !sums->spare_the_rows) return std::nullopt;
    return SummedRows(structure, observed, *sums, threads);
  }
  // The families' own, and then the loadings, among the values of all parameters.
  template <typename T>
  [[nodiscard]] std::span<T> of_family(std::span<T> all) const {
    return all.subspan(structure.offsets.back().parameters);
  }

  Response response;
  Design design;                       // as it was given, but with a Cox baseline for this response
  Design fitted;                       // the same, unless X depends on the response
  const Design::Structure& structure;  // of that
  const RowLayout& layout;
  Observed observed;
  Hyperparameters hyper;
  std::shared_ptr<const ExactRows> exact_rows;  // null unless sigma is 0
  std::optional<RowSums> sums;
  PlainRegression plain;
  CoefficientPrior coefficients;
};

using Problem = Model::Problem;

}  // namespace filbert
