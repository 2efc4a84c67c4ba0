#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "filbert/predict.h"
#include "prediction/draw_set.h"

namespace filbert {

// One part of the linear predictor: a matrix times the coefficients, or times a term's effects.
struct EtaSource {
  static constexpr int kCoefficients = -1;

  int term;
  const SparseMatrix* matrix;
  NewLevels levels;
};

// X, and then the terms. Throws InputError unless all parts of `rows` agree with the design.
std::vector<EtaSource> eta_sources(const Design& design, const PredictionRows& rows);

// Gives what a source's matrix multiplies, draw by draw. One for each worker.
class SourceValues {
 public:
  SourceValues(const DrawSet& draws, const EtaSource& source, std::uint64_t seed);

  // New levels depend only on the seed, the term and the draw. Valid until the next call.
  std::span<const double> at(int draw);

 private:
  const DrawSet& draws_;
  int term_;
  std::uint64_t seed_;
  std::unique_ptr<Extension> extension_;
  std::vector<double> lines_;
  std::vector<double> fitted_;
  std::vector<double> extended_;
};

}  // namespace filbert
