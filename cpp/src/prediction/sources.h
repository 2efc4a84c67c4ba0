#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "filbert/predict.h"
#include "prediction/draw_set.h"

namespace filbert {

// One summand of a linear predictor: a matrix times some coefficients, or times a term's effects.
struct EtaSource {
  static constexpr int kCoefficients = -1;

  int term;
  const SparseMatrix* matrix;
  NewLevels levels;
  int predictor = 0;  // within the part
  int first_coefficient = 0;
  int loading = -1;  // its place among the parameters, for a shared term
};

// All that the linear predictors of some rows are made of.
struct RowSources {
  // As users see them: an ordinal or Cox response has one, without its cuts or baseline. Throws
  // InputError unless all of `rows` agrees with the design.
  RowSources(const Design& design, const PredictionRows& rows);
  // As the likelihood of one part reads them.
  RowSources(const Model::Problem& problem, int part);

  [[nodiscard]] int rows() const { return sources.front().matrix->rows; }
  [[nodiscard]] int predictors() const { return static_cast<int>(offsets.size()); }

  std::vector<EtaSource> sources;                // each predictor's X comes before its terms
  std::vector<std::span<const double>> offsets;  // for each predictor; each may be empty
  std::span<const double> exposure;

 private:
  void gather(const Design& design, const PredictionRows& rows, bool with_cuts);
  const SparseMatrix* fitted(const SparseMatrix& stacked, int first_row, int rows, int first_column,
                             int columns);

  std::vector<std::shared_ptr<const SparseMatrix>> blocks_;
};

// Gives what a source's matrix multiplies, draw by draw. One for each worker.
class SourceValues {
 public:
  SourceValues(const DrawSet& draws, const EtaSource& source, std::uint64_t seed);

  // New levels depend only on the seed, the term and the draw. Valid until the next call.
  std::span<const double> at(int draw);

 private:
  std::span<double> effects_at(int draw);

  const DrawSet& draws_;
  const EtaSource& source_;
  int term_;
  std::uint64_t seed_;
  std::unique_ptr<Extension> extension_;
  std::vector<double> lines_;
  std::vector<double> fitted_;
  std::vector<double> extended_;
};

}  // namespace filbert
