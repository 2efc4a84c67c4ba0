#pragma once

#include <span>
#include <vector>

#include "filbert/terms.h"

namespace filbert::terms {

// A user's functions as maps into plain vectors, with their results checked.
//
// Q is linear in its "coordinates": the weights of a mixture, or else its entries on the pattern.
class GmrfFunctions {
 public:
  explicit GmrfFunctions(GmrfSpec spec);

  [[nodiscard]] const GmrfSpec& spec() const { return spec_; }
  [[nodiscard]] const SparseMatrix& pattern() const { return pattern_; }
  [[nodiscard]] std::vector<double> initial() const;
  [[nodiscard]] int coordinate_count() const;

  void coordinates(std::span<const double> parameters, std::span<double> result) const;
  void mean(std::span<const double> parameters, std::span<double> result) const;
  // The entries of each matrix of precision_gradient, end to end.
  void given_gradient(std::span<const double> parameters, std::span<double> result) const;

  // From coordinates to entries, and the transpose of that map.
  void expand(std::span<const double> coordinates, std::span<double> values) const;
  void contract(std::span<const double> values, std::span<double> coordinates) const;

  // A step in one parameter: `relative` to its size, or to its distance from a nearer bound.
  [[nodiscard]] double step(std::size_t parameter, double value, double relative) const;

 private:
  [[nodiscard]] std::vector<SparseMatrix> probes() const;
  void scatter(const SparseMatrix& matrix, std::span<double> values, const char* what) const;

  GmrfSpec spec_;
  SparseMatrix pattern_;
  SparseMatrix mixture_;  // the matrices by the pattern's entries
};

}  // namespace filbert::terms
