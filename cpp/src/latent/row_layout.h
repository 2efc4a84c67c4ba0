#pragma once

#include <functional>
#include <span>
#include <vector>

#include "filbert/model.h"
#include "latent/kernels/kernel.h"
#include "latent/strata/stratum_rows.h"
#include "support/dense.h"

// The rows of all linear predictors lie one under another. The likelihood's curvature is then block
// diagonal, with a block for each observation. Such a matrix is stored *packed*: its diagonal by
// row, and after that the entries that couple two predictors, a pair of predictors at a time. A
// diagonal one may leave those out.

namespace filbert {

// The rows of one linear predictor.
struct Segment {
  int first = 0;
  int count = 0;
  int factor = 0;  // that reads it
};

// The packed entries from `at` on are those of the rows from `first` with the rows from `second`.
struct Coupling {
  int first = 0;
  int second = 0;
  int count = 0;
  int at = 0;
};

// Observations that one kernel reads, and their places in the arrays that hold all.
struct FactorRows : LikelihoodFactor {
  int part = 0;
  int count = 0;
  int first_response = 0;
  int first_segment = 0;
  int first_row = 0;
  int first_pair = 0;
  int first_parameter = 0;  // among the families'

  [[nodiscard]] const KernelTraits& traits() const { return kernel->traits(); }
  [[nodiscard]] int rows() const { return count * traits().predictors; }

  // Its part, for `size` observations from `from`, of an array by row or a packed one. What the
  // array does not reach stays empty.
  template <typename Number>
  [[nodiscard]] ColumnsOf<Number> columns(std::span<Number> by_row, int from, int size) const {
    return columns_at(by_row, first_row, from, size);
  }
  template <typename Number>
  [[nodiscard]] SymmetricOf<Number> blocks(std::span<Number> packed, int from, int size) const {
    return {columns_at(packed, first_row, from, size), columns_at(packed, first_pair, from, size)};
  }
  template <typename Number>
  [[nodiscard]] std::span<Number> parameters(std::span<Number> of_families) const {
    if (of_families.empty()) return of_families;
    return of_families.subspan(first_parameter, traits().parameters.size());
  }

 private:
  template <typename Number>
  [[nodiscard]] ColumnsOf<Number> columns_at(std::span<Number> all, int first, int from,
                                             int size) const {
    if (first >= std::ssize(all)) return {};
    return {&all[first + from], static_cast<std::size_t>(size), static_cast<std::size_t>(count)};
  }
};

struct RowLayout {
  explicit RowLayout(const ModelSpec& spec);

  [[nodiscard]] bool coupled() const { return !couplings.empty(); }
  [[nodiscard]] int segment_of(int row) const;
  [[nodiscard]] std::vector<int> factors_of_part(int part) const;
  // The parameter of a family that a predictor gives; null for eta, and for cuts and levels.
  [[nodiscard]] const Parameter* parameter_of(int segment) const;
  // The first row of each segment, and then the number of rows.
  [[nodiscard]] std::vector<int> boundaries() const;

  // Each row's value, from one for each predictor.
  [[nodiscard]] Vector by_row(std::span<const double> by_segment) const;

  // A packed matrix times a vector.
  [[nodiscard]] Vector times(const Vector& matrix, const Vector& by_row) const;
  // result += scale * that, for its entries off the diagonal alone.
  void add_coupled(double scale, const Vector& matrix, const Vector& by_row, Vector& result) const;
  // The Cholesky factor of each block of a covariance: its rows where the block's are, and as many
  // columns as the widest block has. A block may be singular.
  [[nodiscard]] Matrix roots(const Vector& covariance) const;

  std::vector<Segment> segments;
  std::vector<FactorRows> factors;
  std::vector<Coupling> couplings;
  StratumRows strata;                 // they couple rows too, but add nothing to a packed matrix
  std::vector<Parameter> parameters;  // the families' hyperparameters, under their full names
  int rows = 0;
  int packed = 0;  // the size of a packed matrix
  int responses = 0;
  bool quadratic = true;  // every kernel is, so the Laplace approximation is exact
  bool concave = true;    // every kernel is, so x has one mode
};

}  // namespace filbert
