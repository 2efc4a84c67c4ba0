#include "latent/terms/gmrf_functions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "latent/terms/matrices.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

void check_gmrf_spec(const GmrfSpec& spec) {
  const bool mixture = spec.weights && !spec.matrices.empty();
  if (mixture == static_cast<bool>(spec.precision)) {
    throw InputError("gmrf needs either a precision, or matrices with their weights.");
  }
  if (!(spec.difference_step > 0 && spec.difference_step < 1)) {
    throw InputError(text("The step of gmrf's differences must lie between 0 and 1, but is ",
                          spec.difference_step, "."));
  }
  for (const Parameter& parameter : spec.parameters) {
    if (!(parameter.lower < parameter.initial && parameter.initial < parameter.upper)) {
      throw InputError(text("The initial value of '", parameter.name, "' is ", parameter.initial,
                            ", which is not strictly between its bounds, ", parameter.lower,
                            " and ", parameter.upper, "."));
    }
    if (parameter.prior.kind == Prior::Kind::kOfTerm && !spec.log_prior) {
      throw InputError(text("gmrf needs a log_prior for '", parameter.name, "'."));
    }
  }
}

void check_shape(const SparseMatrix& matrix, int size, const char* what) {
  if (matrix.rows != size || matrix.columns != size) {
    throw InputError(text("gmrf's ", what, " is ", matrix.rows, " by ", matrix.columns,
                          ", but must be square and keep its size of ", size, "."));
  }
  if (std::ssize(matrix.starts) != size + 1 || matrix.starts.front() != 0 ||
      !std::ranges::is_sorted(matrix.starts) || std::ssize(matrix.indices) < matrix.entries() ||
      std::ssize(matrix.values) < matrix.entries() ||
      std::ranges::any_of(std::span(matrix.indices).first(matrix.entries()),
                          [&](int column) { return column < 0 || column >= size; })) {
    throw InputError(text("The arrays of gmrf's ", what, " are not a matrix in compressed rows."));
  }
}

void copy_result(const std::vector<double>& values, std::span<double> result, const char* what) {
  if (values.size() != result.size()) {
    throw InputError(
        text("gmrf's ", what, " gave ", values.size(), " values, not ", result.size(), "."));
  }
  std::ranges::copy(values, result.begin());
}

}  // namespace

GmrfFunctions::GmrfFunctions(GmrfSpec spec) : spec_(std::move(spec)) {
  check_gmrf_spec(spec_);
  const std::vector<SparseMatrix> found = spec_.pattern ? std::vector{*spec_.pattern} : probes();
  const int size = found.front().rows;
  if (size < 1) throw InputError("gmrf's precision is empty.");
  std::vector<Triplet> triplets;
  for (const SparseMatrix& matrix : found) {
    check_shape(matrix, size, spec_.pattern ? "pattern" : "precision");
    for (const auto& [i, j, value] : triplets_of(matrix)) {
      triplets.push_back({std::max(i, j), std::min(i, j), 0});
    }
  }
  for (int i = 0; i < size; ++i) triplets.push_back({i, i, 0});
  pattern_ = SparseMatrix::from_triplets(size, size, triplets);

  triplets.clear();
  std::vector<double> values(pattern_.entries());
  for (int k = 0; k < std::ssize(spec_.matrices); ++k) {
    scatter(spec_.matrices[k], values, "mixture");
    for (int at = 0; at < pattern_.entries(); ++at) {
      if (values[at] != 0) triplets.push_back({k, at, values[at]});
    }
  }
  mixture_ = SparseMatrix::from_triplets(static_cast<int>(spec_.matrices.size()),
                                         pattern_.entries(), triplets);
}

// An entry may vanish at the initial values, so the precision is also tried on both sides of them.
std::vector<SparseMatrix> GmrfFunctions::probes() const {
  if (!spec_.precision) return spec_.matrices;
  std::vector<SparseMatrix> result{spec_.precision(initial())};
  for (const double side : {1.0, -1.0}) {
    for (const double turn : {1.0, -1.0}) {
      std::vector<double> moved = initial();
      double share = side;
      for (std::size_t p = 0; p < moved.size(); ++p, share *= 0.93 * turn) {
        moved[p] += share * step(p, moved[p], 0.01);
      }
      result.push_back(spec_.precision(moved));
    }
  }
  return result;
}

std::vector<double> GmrfFunctions::initial() const {
  std::vector<double> result;
  for (const Parameter& parameter : spec_.parameters) result.push_back(parameter.initial);
  return result;
}

int GmrfFunctions::coordinate_count() const {
  return spec_.precision ? pattern_.entries() : mixture_.rows;
}

void GmrfFunctions::coordinates(std::span<const double> parameters,
                                std::span<double> result) const {
  if (spec_.precision) {
    scatter(spec_.precision(parameters), result, "precision");
  } else {
    copy_result(spec_.weights(parameters), result, "weights");
  }
}

void GmrfFunctions::mean(std::span<const double> parameters, std::span<double> result) const {
  copy_result(spec_.mean(parameters), result, "mean");
}

void GmrfFunctions::given_gradient(std::span<const double> parameters,
                                   std::span<double> result) const {
  const std::vector<SparseMatrix> matrices = spec_.precision_gradient(parameters);
  if (matrices.size() != parameters.size()) {
    throw InputError(text("gmrf's precision_gradient gave ", matrices.size(),
                          " matrices, not one for each of the ", parameters.size(),
                          " parameters."));
  }
  const std::size_t entries = pattern_.entries();
  for (std::size_t p = 0; p < matrices.size(); ++p) {
    scatter(matrices[p], result.subspan(p * entries, entries), "precision_gradient");
  }
}

void GmrfFunctions::expand(std::span<const double> coordinates, std::span<double> values) const {
  if (spec_.precision) {
    std::ranges::copy(coordinates, values.begin());
  } else {
    std::ranges::fill(values, 0.0);
    add_transposed_product(mixture_, coordinates, values);
  }
}

void GmrfFunctions::contract(std::span<const double> values, std::span<double> coordinates) const {
  if (spec_.precision) {
    std::ranges::copy(values, coordinates.begin());
  } else {
    std::ranges::fill(coordinates, 0.0);
    add_product(mixture_, values, coordinates);
  }
}

double GmrfFunctions::step(std::size_t parameter, double value, double relative) const {
  const Parameter& bounds = spec_.parameters[parameter];
  const double size = std::max(1.0, std::abs(value));
  return relative * std::min({size, value - bounds.lower, bounds.upper - value});
}

void GmrfFunctions::scatter(const SparseMatrix& matrix, std::span<double> values,
                            const char* what) const {
  check_shape(matrix, pattern_.rows, what);
  std::ranges::fill(values, 0.0);
  std::vector<double> mirrored(values.size());
  for (int i = 0; i < matrix.rows; ++i) {
    for (int at = matrix.starts[i]; at < matrix.starts[i + 1]; ++at) {
      const int j = matrix.indices[at];
      const double value = matrix.values[at];
      if (const int slot = pattern_.find(std::max(i, j), std::min(i, j)); slot >= 0) {
        (j <= i ? values[slot] : mirrored[slot]) += value;
      } else if (value != 0 && std::isfinite(value)) {
        throw InputError(text("gmrf's ", what, " has left its pattern, with an entry at (", i, ", ",
                              j, "). Give a pattern that covers every entry that it can have."));
      }
    }
  }
  const auto diagonal = [&](int i) { return values[pattern_.starts[i + 1] - 1]; };
  for (int i = 0; i < pattern_.rows; ++i) {
    for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1] - 1; ++at) {
      if (values[at] == mirrored[at]) continue;
      const int j = pattern_.indices[at];
      const double size = std::sqrt(std::abs(diagonal(i) * diagonal(j)));
      check_mirrored(values[at], mirrored[at], size, i, j, what);
      values[at] = (values[at] + mirrored[at]) / 2;
    }
  }
}

}  // namespace filbert::terms
