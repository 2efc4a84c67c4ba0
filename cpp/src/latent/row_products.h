#pragma once

#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "latent/row_layout.h"

// A' W A is a sum of outer products of rows of the design. Those of each row with itself are the
// usual ones. The others come from predictors that the likelihood couples, and from shared terms,
// whose rows are kept apart from their predictor's so that the design stays constant.

namespace filbert {

// The design's rows from `first` on, times a loading, are part of a predictor.
struct LoadedRows {
  int first = 0;
  Segment target;
  int loading = 0;  // its place among all parameters
};

// Two runs of the design's rows, which meet row by row in some entries of a packed matrix.
class RowProduct {
 public:
  struct Run {
    int first;
    int loading;  // -1 if it has none
  };

  RowProduct(Run a, Run b, int count, int at) : a(a), b(b), count(count), at(at) {}

  // Finds the places of its entries, once `pattern` has room for them.
  void locate(const SparseMatrix& design, const SparseMatrix& pattern);

  // The product of the loadings.
  [[nodiscard]] double factor(std::span<const double> parameters) const;
  // A' W A has a b' and b a', but a a' only once.
  [[nodiscard]] double copies() const { return a.first == b.first ? 1 : 2; }

  // With z the rows of the terms' design: values += copies * sum(weights * sym(z_a z_b')).
  void add_gram(std::span<const double> weights, std::span<double> values) const;
  // result += z_a' S z_b, row by row.
  void add_covariances(std::span<const double> covariance, std::span<double> result) const;

  Run a;
  Run b;
  int count;
  int at;

 private:
  struct Entry {
    int row;
    int slot;
    double product;
    double in_gram;
  };
  std::vector<Entry> entries_;
};

// All but those of the predictors' own rows with themselves.
std::vector<RowProduct> row_products(const RowLayout& layout, std::span<const LoadedRows> loaded);
// A matrix whose Gram matrix has the pattern that they need.
SparseMatrix joined_rows(const SparseMatrix& design, std::span<const RowProduct> products);

}  // namespace filbert
