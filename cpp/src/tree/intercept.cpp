#include "tree/intercept.h"

#include <algorithm>
#include <cmath>

#include "support/polling.h"
#include "support/text.h"
#include "tree/block.h"
#include "tree/column_findings.h"
#include "tree/dependence.h"

namespace filbert::tree {
namespace {

// A standard deviation below this share of the mean is a few thousand units in the last place.
constexpr double kRoundingOfConstant = 1e-12;
// Weights, and a sum beside its terms, that differ by less are the same.
constexpr double kSameWeight = 1e-6;
// A centre has this many bits below the column's standard deviation, so that a model which is
// rebuilt from its own rows finds the very same one.
constexpr int kCentreBits = 24;

// The columns' means, and their sums of products about those.
struct Spread {
  Spread(std::span<const TreeColumn> columns, std::int64_t rows);

  std::vector<double> mean;
  std::vector<double> sd;
  std::vector<bool> is_constant;  // but for rounding; its products are then zeros
  OwnedBlock products;
};

Spread::Spread(std::span<const TreeColumn> columns, std::int64_t rows)
    : products(static_cast<int>(columns.size()), static_cast<int>(columns.size())) {
  constexpr int kRowsAtOnce = 64;
  const int size = products.rows;
  const auto value = [&](std::int64_t row, int k) {
    return columns[k].values[row * columns[k].stride];
  };
  // Sums about the first row, so that the mean of a constant is exact.
  mean.resize(size);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (int k = 0; k < size; ++k) mean[k] += value(row, k) - value(0, k);
  }
  for (int k = 0; k < size; ++k) mean[k] = value(0, k) + mean[k] / static_cast<double>(rows);

  const OwnedBlock buffer(kRowsAtOnce, size);
  for (std::int64_t first = 0; first < rows; first += kRowsAtOnce) {
    poll_now_and_then(first / kRowsAtOnce);
    const Block some =
        buffer.band(0, static_cast<int>(std::min<std::int64_t>(kRowsAtOnce, rows - first)));
    for (int i = 0; i < some.rows; ++i) {
      for (int k = 0; k < size; ++k) some(i, k) = value(first + i, k) - mean[k];
    }
    add_cross_product(products, some, some);
  }
  for (int k = 0; k < size; ++k) {
    sd.push_back(std::sqrt(products(k, k) / static_cast<double>(rows)));
    is_constant.push_back(!(sd[k] > kRoundingOfConstant * std::abs(mean[k])));
    for (int i = 0; i < size && is_constant[k]; ++i) products(i, k) = products(k, i) = 0;
  }
}

struct ConstantSum {
  std::vector<int> columns;  // empty if there is none
  double total = 0;
};

// Other dependences, such as that of Celsius and Fahrenheit, are mistakes and not intercepts.
ConstantSum find_constant_sum(const Spread& spread, int first, int count) {
  const auto is_one = [](double weight) { return std::abs(weight - 1) < kSameWeight; };
  const Block products = spread.products.part(first, first, count, count);
  for (const Dependence& dependence : find_dependences(products, kExactDependence)) {
    ConstantSum sum;
    double size = 0;
    for (const int column : dependence.columns) {
      const int k = sum.columns.emplace_back(first + column);
      sum.total += spread.mean[k];
      size += std::abs(spread.mean[k]) + spread.sd[k];
    }
    if (std::abs(sum.total) > kSameWeight * size &&
        std::ranges::all_of(dependence.weights, is_one)) {
      return sum;
    }
  }
  return {};
}

Centring centring_beside(const ConstantSum& intercept, const Spread& spread, int size) {
  Centring centring{std::vector<double>(size), std::vector<double>(size)};
  for (const int k : intercept.columns) centring.share[k] = 1 / intercept.total;
  for (int k = 0; k < std::ssize(spread.mean); ++k) {
    if (centring.share[k] != 0 || spread.is_constant[k] || !std::isfinite(spread.sd[k])) continue;
    const double step = std::ldexp(1.0, std::ilogb(spread.sd[k]) - kCentreBits);
    centring.centre[k] = step * std::round(spread.mean[k] / step);
  }
  return centring;
}

}  // namespace

Intercept find_intercept(std::span<const TreeColumn> columns, int exposures, std::int64_t rows) {
  const Spread spread(columns, rows);
  const int size = spread.products.rows;
  Intercept result;
  std::vector<std::string> names;
  for (int k = 0; k < size; ++k) {
    names.push_back(columns[k].name);
    if (spread.is_constant[k] && spread.sd[k] > 0) {
      result.findings.push_back(varies_only_by_rounding(names[k]));
    }
  }
  if (const ConstantSum own = find_constant_sum(spread, exposures, size - exposures);
      !own.columns.empty()) {
    result.is_missing = false;
    result.centring = centring_beside(own, spread, size);
  } else if (const ConstantSum misplaced = find_constant_sum(spread, 0, exposures);
             !misplaced.columns.empty()) {
    result.is_missing = false;
    result.findings.push_back(
        {text("Among the exposures, ", quoted_names(names, misplaced.columns, " + "),
              " is the same in every row, so it gives the baseline log odds and not an odds ",
              "ratio. Leave out a constant, or one level of a factor.")});
  } else {
    result.centring = centring_beside({{size}, 1}, spread, size + 1);
  }
  return result;
}

TreeColumn column_of_ones() {
  static constexpr double kOne = 1;
  return {"Intercept", {&kOne, 1}, 0};
}

}  // namespace filbert::tree
