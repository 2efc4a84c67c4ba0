#pragma once

#include <optional>
#include <span>
#include <vector>

#include "filbert/model.h"
#include "latent/row_layout.h"
#include "latent/strata/stratum_totals.h"

namespace filbert {

// What one factor of the likelihood sees. An observation that adds nothing to it has weight zero
// and borrows the values of one that does, so that all can go through the kernel.
struct ObservedFactor {
  std::vector<double> values;
  std::vector<double> trials;
  std::vector<Bounds> bounds;  // empty unless the family is censored
  std::vector<double> weights;
  bool weighted = false;  // some weight is not 1
  double total_weight = 0;
  bool varies = true;
  double noise_unit = 1;  // the size of sigma, over that of a typical row's noise

  // The kernel's constant is summed over these.
  std::vector<Outcome> outcomes;
  double fixed_constant = 0;  // the part of that sum that no parameter changes

  [[nodiscard]] Observations rows(int first, int count) const {
    return {std::span(values).subspan(first, count), std::span(trials).subspan(first, count),
            bounds.empty() ? std::span(bounds) : std::span(bounds).subspan(first, count)};
  }
};

// A checked response.
class Observed {
 public:
  Observed(const Design::Structure& structure, const Response& response);

  // Of a part's responses.
  [[nodiscard]] const std::vector<double>& weights_of_part(int part) const;
  // By row: those of the first few predictors of a factor, and 0 elsewhere.
  [[nodiscard]] Vector weights_of_rows(const FactorRows& factor, int predictors) const;
  // By row: the offset plus the level, and the predictors that fit each observation on its own.
  [[nodiscard]] Vector level_rows() const;
  [[nodiscard]] Vector starts() const;
  // By row, the scale of its predictor.
  [[nodiscard]] Vector row_scales() const;

  std::vector<ObservedFactor> factors;
  std::vector<double> weights;  // by row
  bool weighted = false;
  double total_weight = 0;  // of the responses

  // For each predictor: the weighted mean of its starts less the offset, and their sd if it has the
  // response's units, or else 1.
  std::vector<double> levels;
  std::vector<double> scales;
  // By row, how far Kernel::simplest_fit lies from the offset. Empty if no kernel has one.
  Vector departures;
  std::optional<StratumTotals> totals;  // if the model has strata

 private:
  void measure(const FactorRows& factor, ObservedFactor& own);

  const Design::Structure& structure_;
  std::vector<bool> has_simplest_fit_;  // by factor
};

}  // namespace filbert
