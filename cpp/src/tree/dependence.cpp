#include "tree/dependence.h"

namespace filbert::tree {

std::vector<Dependence> invert_independent_columns(const Block& products, double tolerance,
                                                   const Block& inverse) {
  const int size = products.rows;
  std::vector<Dependence> dependences;
  std::vector<double> along(size);
  set_zero(inverse);
  for (int k = size - 1; k >= 0; --k) {
    const double negligible = tolerance * products(k, k);
    apply(along.data(), inverse, products.row(k));
    const double pivot = products(k, k) - dot(along.data(), products.row(k), size);
    along[k] = -1;
    if (pivot > negligible) {
      for (int i = k; i < size; ++i) {
        for (int j = k; j < size; ++j) inverse(i, j) += along[i] * along[j] / pivot;
      }
      continue;
    }
    Dependence& found = dependences.emplace_back();
    for (int i = k; i < size; ++i) {
      if (i == k || along[i] * along[i] * products(i, i) > negligible) {
        found.columns.push_back(i);
        found.weights.push_back(-along[i]);
      }
    }
  }
  return dependences;
}

}  // namespace filbert::tree
