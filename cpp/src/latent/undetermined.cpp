#include "latent/undetermined.h"

#include <cmath>

#include "support/text.h"

// A direction is scaled so that the largest of its columns moves the predictor by up to 1.

namespace filbert {
namespace {

constexpr double kRoundingPart = 1e-9;
// Columns count as aliased when they agree to five or six digits, so a sum need cancel no better.
constexpr double kVisiblePart = 1e-5;

void rescale(Eigen::Ref<Vector> direction) {
  direction /= direction.lpNorm<Eigen::Infinity>();
  direction = (direction.array().abs() > kRoundingPart).select(direction, 0);
}

}  // namespace

std::vector<double> undetermined_directions(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  const std::vector<Vector>& flat = problem.coefficients.flat_directions;
  Vector magnitudes = Vector::Ones(structure.fixed_values.size());
  for (int j = 0; j < structure.fixed.size(); ++j)
    magnitudes[structure.estimated[j]] = structure.fixed.magnitude(j);
  Matrix parts(magnitudes.size(), std::ssize(flat));
  for (Eigen::Index k = 0; k < parts.cols(); ++k) {
    parts.col(k) = times(structure.to_coefficients, flat[k]).cwiseProduct(magnitudes);
    rescale(parts.col(k));
  }

  // Elimination from the last coefficient, which leaves the directions in the order of their ends.
  Eigen::Index open = parts.cols();
  for (Eigen::Index j = parts.rows() - 1; j >= 0 && open > 0; --j) {
    Eigen::Index pivot = 0;
    if (parts.row(j).head(open).cwiseAbs().maxCoeff(&pivot) < kVisiblePart) {
      parts.row(j).head(open).setZero();
      continue;
    }
    parts.col(pivot).swap(parts.col(--open));
    for (Eigen::Index k = 0; k < parts.cols(); ++k) {
      if (k == open || parts(j, k) == 0) continue;
      parts.col(k) -= (parts(j, k) / parts(j, open)) * parts.col(open);
      parts(j, k) = 0;
      rescale(parts.col(k));
    }
  }
  return to_std(Matrix(magnitudes.cwiseInverse().asDiagonal() * parts));
}

Undetermined::Undetermined(std::span<const double> directions, std::size_t coefficients)
    : directions_(
          directions.data(), static_cast<Eigen::Index>(coefficients),
          static_cast<Eigen::Index>(coefficients == 0 ? 0 : directions.size() / coefficients)) {}

int Undetermined::dropped(int direction) const {
  int j = static_cast<int>(directions_.rows()) - 1;
  while (j > 0 && directions_(j, direction) == 0) --j;
  return j;
}

int Undetermined::needed_by(std::span<const double> weights) const {
  for (int k = 0; k < size(); ++k) {
    const Vector parts = directions_.col(k).cwiseProduct(as_const_vector(weights));
    if (std::abs(parts.sum()) > kVisiblePart * parts.lpNorm<1>()) return dropped(k);
  }
  return -1;
}

int Undetermined::needed_by(const SparseMatrix& design, int row, int first) const {
  for (int k = 0; k < size(); ++k) {
    // These columns alone cannot cancel a direction in which others, such as a line, take part.
    const auto own = directions_.col(k).segment(first, design.columns);
    if ((own.array() != 0).count() != (directions_.col(k).array() != 0).count()) continue;
    double sum = 0;
    double sizes = 1;
    for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
      const double part = design.values[at] * own[design.indices[at]];
      sum += part;
      sizes += std::abs(part);
    }
    if (std::abs(sum) > kVisiblePart * sizes) return dropped(k);
  }
  return -1;
}

std::string undetermined_message(std::string_view subject, std::string_view coefficient) {
  return text(subject, " needs the coefficient '", coefficient,
              "', which the data do not determine: its column is aliased with others, as that of "
              "an empty cell is. Leave it out, or fit with priors.");
}

}  // namespace filbert
