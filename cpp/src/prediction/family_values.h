#pragma once

#include <span>
#include <string>
#include <vector>

#include "latent/columns.h"
#include "prediction/draw_set.h"

namespace filbert {

// The values of one part's family parameters. Each is a hyperparameter, a coefficient (a cut), or
// the inverse link of a predictor.
class FamilyValues {
 public:
  // It refers to `draws`.
  FamilyValues(const DrawSet& draws, int part);

  [[nodiscard]] const Family& family() const { return family_; }
  // Throws InputError if the family has no such parameter.
  [[nodiscard]] int place_of(const std::string& parameter) const;

  // Calls body(first, count, parameters) for runs of rows that have the same parameters.
  template <typename Body>
  void for_runs(int draw, ConstColumns predictors, const Body& body) const {
    std::vector<double> values(sources_.size());
    const std::size_t length = by_row_ ? 1 : predictors.rows;
    for (std::size_t first = 0; first < predictors.rows; first += length) {
      fill(draw, predictors, first, values);
      body(first, length, std::span<const double>(values));
    }
  }

 private:
  struct Source {
    enum class Kind : std::uint8_t { kHyperparameter, kCoefficient, kPredictor } kind;
    int place;
  };

  void fill(int draw, ConstColumns predictors, std::size_t row, std::span<double> values) const;

  const DrawSet& draws_;
  const Family& family_;
  std::vector<Source> sources_;
  bool by_row_ = false;
};

}  // namespace filbert
