#include "inference/hypotheses/contrasts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "filbert/errors.h"
#include "inference/results/student.h"
#include "sparse/operations.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// A sum that is this small beside its parts has cancelled. Aliased columns agree no better.
constexpr double kCancelled = 1e-5;
constexpr double kRoundedAway = 1e-11;
// Variances that span more than this are those of contrasts in different units.
constexpr double kMostUnequalVariances = 1e6;
// With more degrees of freedom F is a chi-square to eight digits, and its own tail has fewer.
constexpr double kNormalDf = 1e8;

// target -= factor * source, with what is left of a cancellation made exactly zero.
void subtract_multiple(Eigen::Ref<Vector> target, double factor, const Vector& source) {
  const Vector result = target - factor * source;
  target = (result.array().abs() > kRoundedAway * target.array().abs()).select(result, 0);
}

// Combinations whose estimates are uncorrelated, without those that have no variance.
Matrix uncorrelated(const Matrix& covariance) {
  const Spectrum plain(covariance);
  if (plain.values[0] * kMostUnequalVariances > plain.values.maxCoeff()) return plain.vectors;
  const Vector scales = covariance.diagonal().unaryExpr(
      [](double variance) { return variance > 0 ? 1 / std::sqrt(variance) : 0; });
  const Spectrum scaled(scales.asDiagonal() * covariance * scales.asDiagonal());
  return scales.asDiagonal() *
         scaled.vectors.rightCols((scaled.values.array() > kRoundedAway).count());
}

}  // namespace

void check_hypothesis(const Design& design, Method method, const Hypothesis& hypothesis) {
  if (method != Method::kMl) throw InputError("Only a fit by maximum likelihood has tests.");
  if (std::cmp_greater_equal(hypothesis.smooth, design.spec().terms.size()))
    throw InputError(text("The model has no term ", hypothesis.smooth, "."));
  if (hypothesis.smooth >= 0) {
    if (hypothesis.contrasts.rows == 0) return;
    throw InputError("A hypothesis is of contrasts or of a smooth, not of both.");
  }
  check_matrix(hypothesis.contrasts, "A hypothesis");
  if (std::cmp_not_equal(hypothesis.contrasts.columns, design.coefficient_names().size()))
    throw InputError("A hypothesis needs one column for each coefficient.");
}

Matrix as_columns(const SparseMatrix& rows) {
  Matrix result = Matrix::Zero(rows.columns, rows.rows);
  for (int row = 0; row < rows.rows; ++row) {
    for (int at = rows.starts[row]; at < rows.starts[row + 1]; ++at)
      result(rows.indices[at], row) = rows.values[at];
  }
  return result;
}

std::vector<int> eliminate(Matrix& columns) {
  std::vector<int> pivots;
  std::vector<Eigen::Index> kept;
  for (Eigen::Index k = 0; k < columns.cols(); ++k) {
    int pivot = 0;
    if (columns.col(k).cwiseAbs().maxCoeff(&pivot) == 0) continue;
    columns.col(k) /= double{columns(pivot, k)};
    const Vector own = columns.col(k);
    for (Eigen::Index other = 0; other < columns.cols(); ++other) {
      if (other != k) subtract_multiple(columns.col(other), columns(pivot, other), own);
    }
    pivots.push_back(pivot);
    kept.push_back(k);
  }
  columns = Matrix(columns(Eigen::placeholders::all, kept));
  return pivots;
}

Matrix determined_contrasts(Matrix contrasts, std::span<const double> undetermined) {
  for (; !undetermined.empty() && contrasts.cols() > 0;
       undetermined = undetermined.subspan(contrasts.rows())) {
    const Matrix parts =
        as_const_vector(undetermined.first(contrasts.rows())).asDiagonal() * contrasts;
    Vector moves = parts.colwise().sum();
    const Vector sizes = parts.cwiseAbs().colwise().sum();
    moves = (moves.array().abs() > kCancelled * sizes.array()).select(moves, 0);
    Eigen::Index pivot = 0;
    if (moves.cwiseAbs().maxCoeff(&pivot) == 0) continue;
    const Vector spent = contrasts.col(pivot);
    for (Eigen::Index k = 0; k < contrasts.cols(); ++k)
      subtract_multiple(contrasts.col(k), moves[k] / moves[pivot], spent);
    contrasts.col(pivot) = contrasts.rightCols(1);
    contrasts.conservativeResize(Eigen::NoChange, contrasts.cols() - 1);
  }
  return contrasts;
}

double df_or_infinity(double df) {
  return df > kNormalDf ? std::numeric_limits<double>::infinity() : df;
}

Estimate estimate_contrast(const Fit& fit, std::span<const double> weights) {
  const Combination combination(weights);
  const double mean = combination.of(fit.approximation.coefficients.data());
  const double sd = std::sqrt(std::max(combination.variance(fit.covariance.data()), 0.0));
  if (sd == 0) return {mean, 0, 0, std::numeric_limits<double>::infinity()};
  const ContrastError student(fit.small_sample, combination, sd);
  return {mean, sd, student.error, df_or_infinity(student.df)};
}

Test f_test(double statistic, double df, double residual_df) {
  residual_df = df_or_infinity(residual_df);
  const double squares = statistic * df;
  const double total = residual_df + squares;
  double p_value = 0;
  if (!std::isinf(squares)) {
    p_value = std::isinf(residual_df)
                  ? gamma_tail(squares / 2, df / 2)
                  : beta_cdf(residual_df / total, squares / total, residual_df / 2, df / 2);
  }
  return {df, df, residual_df, statistic, p_value};
}

// The denominator's df gives F the mean that the squares of the t statistics have (Fai and
// Cornelius 1996). If one of those has no mean, the heaviest tail decides.
Test test_independent(std::span<const Estimate> estimates, std::span<const double> shares) {
  double count = 0;
  double squares = 0;
  double excess = 0;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    const Estimate& own = estimates[k];
    if (own.error == 0 || shares[k] == 0) continue;
    count += shares[k];
    squares += shares[k] * (own.mean / own.error) * (own.mean / own.error);
    excess += shares[k] / (own.df - 2);
    least = std::min(least, own.df);
  }
  if (count == 0) return {};
  return f_test(squares / count, count, least <= 2 ? least : 2 + count / excess);
}

Test test_contrasts(const Fit& fit, const Matrix& contrasts) {
  if (contrasts.size() == 0) return {};
  const Eigen::Map<const Matrix> covariance(fit.small_sample.covariance.data(), contrasts.rows(),
                                            contrasts.rows());
  const Matrix directions =
      times(contrasts, uncorrelated(sandwich(Matrix(contrasts.transpose()), covariance)));
  std::vector<Estimate> estimates;
  for (Eigen::Index k = 0; k < directions.cols(); ++k)
    estimates.push_back(estimate_contrast(fit, as_span(directions.col(k))));
  return test_independent(estimates, std::vector(estimates.size(), 1.0));
}

}  // namespace filbert
