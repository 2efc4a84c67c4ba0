#include "inference/ml/covariance_block.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "inference/ml/fold.h"
#include "latent/priors/correlation.h"

namespace filbert {
namespace {

// Rounding leaves an error of 1e-16 over the square of a matrix's floor in the slopes that lead off
// the boundary. The error grows with the matrix's condition number, and so the floor grows too.
constexpr double kMatrixFloor = 1e-6;
constexpr double kHighestFloor = 1e-2;
// A level's effect is absent if it has less than this share of the variance of its estimate.
constexpr double kAbsentShare = 1e-4;
// Where the noise has less than this share, it no longer matters where sinh bends.
constexpr double kLeastNoiseShare = 0.02;
// A share this far below the floor is rounding error.
constexpr double kLostShare = 1e-4;
// How far the variance of a level's estimate may drift from that at the anchor.
constexpr double kWidestDrift = 30;

bool is_free_sd(const Problem& problem, int index) {
  const Hyperparameters& hyper = problem.hyper;
  const Parameter& parameter = hyper.all()[index];
  const auto is_tied_to_it = [&](const Parameter& other) {
    return other.prior.kind == Prior::Kind::kTied && other.prior.other == parameter.name;
  };
  return std::ranges::binary_search(hyper.free(), index) && parameter.name.ends_with(".sd") &&
         parameter.lower == 0 && std::isinf(parameter.upper) &&
         std::ranges::none_of(hyper.all(), is_tied_to_it);
}

bool are_free_correlations(const Problem& problem, int term, int index) {
  const std::string key = problem.structure.spec.terms[term].name + ".cor";
  return std::ranges::binary_search(problem.hyper.free(), index) &&
         std::ranges::none_of(problem.hyper.all(),
                              [&](const Parameter& other) { return other.prior.other == key; });
}

double condition_of_correlations(const Matrix& root) {
  const Matrix rows = root.rowwise().normalized();
  const Vector values = Spectrum(times(rows, Matrix(rows.transpose()))).values;
  return values[values.size() - 1] / std::abs(values[0]);
}

}  // namespace

std::vector<CovarianceBlock> CovarianceBlock::all_of(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  std::vector<CovarianceBlock> blocks;
  for (int term = 0; term < structure.term_count(); ++term) {
    const TermLayout& layout = structure.layout(term);
    const int size = layout.components;
    const int start = structure.offsets[term].parameters;
    if (!layout.exchangeable || layout.constraints.rows > 0) continue;
    const auto add = [&](int component, int count) {
      const std::vector<int>& free = problem.hyper.free();
      const auto first = std::ranges::lower_bound(free, start + component) - free.begin();
      blocks.push_back({problem, term, component, count, static_cast<int>(first)});
    };
    if (std::ssize(layout.parameters) == size && layout.pattern.entries() == layout.size()) {
      for (int i = 0; i < size; ++i) {
        if (is_free_sd(problem, start + i)) add(i, 1);
      }
    } else if (size > 1 && std::ssize(layout.parameters) == size * (size + 1) / 2 &&
               layout.parameters.back().correlation_size == size) {
      bool free = are_free_correlations(problem, term, start + size);
      for (int i = 0; i < size; ++i) free = free && is_free_sd(problem, start + i);
      if (free) add(0, size);
    }
  }
  return blocks;
}

CovarianceBlock::CovarianceBlock(const Problem& problem, int term, int component, int size,
                                 int first)
    : term_(term),
      component_(component),
      components_(problem.structure.layout(term).components),
      levels_(problem.structure.layout(term).size() / components_),
      first_(first),
      to_user_(Matrix::Identity(size, size)),
      from_term_(to_user_),
      basis_(to_user_),
      inverse_(to_user_),
      units_(Vector::Ones(size)),
      floor_(size == 1 ? kHalfLineFloor : kMatrixFloor) {
  const Hyperparameters& hyper = problem.hyper;
  const int start = hyper.free()[first];
  for (const CovarianceMap& map : hyper.rebasing().to_user) {
    if (map.first == start) to_user_ = map.transform;
  }
  for (const CovarianceMap& map : hyper.rebasing().to_terms) {
    if (map.first == start) from_term_ = map.inverse().transform;
  }
  for (int i = 0; i < size; ++i) {
    basis_(i, i) = hyper.all()[start + i].yardstick() / std::sinh(kYardstickCoordinate);
    inverse_(i, i) = 1 / basis_(i, i);
  }
}

Matrix CovarianceBlock::factor(const Vector& t) const {
  Matrix result = Matrix::Zero(size(), size());
  for (int i = 0; i < size(); ++i) {
    result(i, i) = units_[i] * std::sinh(t[place(i, i)]);
    const double scale = std::sqrt(units_[i] * units_[i] + result(i, i) * result(i, i));
    for (int j = 0; j < i; ++j) result(i, j) = scale * t[place(i, j)];
  }
  return result;
}

void CovarianceBlock::write_factor(const Matrix& factor, Vector& t) const {
  for (int i = 0; i < size(); ++i) {
    t[place(i, i)] = std::asinh(factor(i, i) / units_[i]);
    for (int j = 0; j < i; ++j) t[place(i, j)] = factor(i, j) / std::hypot(units_[i], factor(i, i));
  }
}

Matrix CovarianceBlock::floored(const Matrix& factor) const {
  Matrix result = times(factor, Matrix(factor.transpose()));
  result.diagonal().array() += floor_;
  return result;
}

void CovarianceBlock::write_point(const Vector& theta, Vector& t) const {
  Matrix correlations = Matrix::Identity(size(), size());
  for (CorrelationEntry entry; entry.row < size(); entry.advance()) {
    correlations(entry.row, entry.column) = correlations(entry.column, entry.row) =
        entry.value(as_span(theta).subspan(first_ + size()));
  }
  const Vector sds = theta.segment(first_, size()).array().exp();
  Matrix covariance = sandwich(inverse_ * sds.asDiagonal(), correlations);
  covariance.diagonal().array() += floor_;
  DenseCholesky root;
  root.factorize(covariance);
  write_factor(root.lower(), t);
}

// Gram-Schmidt on a factor's rows gives the partial correlations without forming the matrix, whose
// small eigenvalues would be lost.
void CovarianceBlock::write_theta(const Vector& t, bool in_user_basis, Vector& theta) const {
  const Matrix basis = in_user_basis ? times(to_user_, basis_) : basis_;
  Matrix rows(2 * size(), size());
  rows << times(basis, factor(t)).transpose(), std::sqrt(floor_) * basis.transpose();
  for (int i = 0; i < size(); ++i) {
    theta[place(i, i)] = std::log(rows.col(i).norm());
    for (int j = 0; j < i; ++j) {
      const double along = rows.col(i).dot(rows.col(j));
      rows.col(i) -= along * rows.col(j);
      theta[place(i, j)] = 2 * std::asinh(along / rows.col(i).norm());
    }
    rows.col(i).normalize();
  }
}

Matrix CovarianceBlock::reported_factor(const Vector& t) const {
  return times(times(to_user_, basis_), factor(t));
}

double CovarianceBlock::reported_unit(int i) const {
  return times(to_user_, basis_).row(i).cwiseProduct(units_.transpose()).norm();
}

int CovarianceBlock::rank(const Vector& t) const {
  const Matrix root = factor(t);
  const Spectrum spectrum(times(root, Matrix(root.transpose())));
  return static_cast<int>((spectrum.values.array() > kAbsentShare).count());
}

// With Q the inverse of Sigma, the likelihood's slope is Q sum(S + r r' + 2 s r' - Sigma) Q / 2
// over the levels. The chain rule through the correlations would lose it at a singular Sigma.
CovarianceBlock::Slopes CovarianceBlock::slopes(const Laplace& laplace, const Vector& t) const {
  const Design::Structure& structure = laplace.problem.structure;
  const auto covariance = laplace.finder.hessian.covariance();
  const Vector& r = laplace.mode().x;
  const Vector& s = laplace.shift();
  Matrix spread = Matrix::Zero(size(), size());
  Matrix products = spread;
  for (int level = 0; level < levels_; ++level) {
    const int start = structure.offsets[term_].latent + level * components_ + component_;
    for (int i = 0; i < size(); ++i) {
      const int diagonal = structure.prior_pattern.starts[start + i + 1] - 1;
      for (int j = 0; j <= i; ++j) {
        spread(i, j) += covariance[structure.prior_slots[diagonal - i + j]];
        products(i, j) +=
            (r[start + i] + s[start + i]) * r[start + j] + r[start + i] * s[start + j];
      }
    }
  }
  const Matrix whitening = times(inverse_, from_term_);
  const auto average = [&](const Matrix& lower) {
    return sandwich(whitening, Matrix(lower.selfadjointView<Eigen::Lower>()) / levels_);
  };
  const Matrix sigma = floored(factor(t));
  DenseCholesky root;
  root.factorize(sigma);
  const Matrix precision = root.inverse();
  const Matrix learnt = sigma - average(spread);
  return {0.5 * levels_ * sandwich(precision, average(products) - learnt),
          sandwich(precision, learnt)};
}

void CovarianceBlock::write_gradient(const Laplace& laplace, const Vector& t,
                                     Vector& gradient) const {
  // A lone variance has no correlations to pass through, so the slope in its logarithm is sound.
  const Matrix root = factor(t);
  const Matrix in_factor = size() == 1 ? Matrix(gradient[first_] / floored(root)(0, 0) * root)
                                       : Matrix(2 * times(slopes(laplace, t).likelihood, root));
  for (int i = 0; i < size(); ++i) {
    const double scale = std::hypot(units_[i], root(i, i));
    gradient[place(i, i)] = in_factor(i, i) * scale;
    for (int j = 0; j < i; ++j) {
      gradient[place(i, j)] = in_factor(i, j) * scale;
      gradient[place(i, i)] += in_factor(i, j) * t[place(i, j)] * root(i, i);
    }
  }
}

double CovarianceBlock::floor_cost(const Laplace& laplace, const Vector& t) const {
  return -floor_ * slopes(laplace, t).likelihood.trace();
}

bool CovarianceBlock::suits(const Laplace& laplace, const Vector& t) const {
  const int absent = size() - rank(t);
  return slopes(laplace, t).precision.diagonal().maxCoeff() < kWidestDrift &&
         factor(t).bottomRightCorner(absent, absent).squaredNorm() <= 2 * absent * kAbsentShare;
}

void CovarianceBlock::anchor(const Laplace& laplace, Maximum& at) {
  const Slopes here = slopes(laplace, at.point);
  DenseCholesky root;
  root.factorize(floored(factor(at.point)));
  // The shares that the effects have in the variance of their estimates.
  const Spectrum spectrum(sandwich(root.lower().transpose(), here.precision));
  const Vector shares = spectrum.values.reverse().cwiseAbs().cwiseMax(kLostShare * floor_);
  Matrix turn = spectrum.vectors.rowwise().reverse();
  for (int i = 0; i < size(); ++i) turn.col(i) *= turn(i, i) < 0 ? -1 : 1;

  const Matrix change = times(root.lower(), turn) * shares.cwiseSqrt().cwiseInverse().asDiagonal();
  basis_ = times(basis_, change);
  for (int j = 0; j < size(); ++j) root.forward(inverse_.col(j));
  inverse_ = shares.cwiseSqrt().asDiagonal() * times(Matrix(turn.transpose()), inverse_);
  units_ = (1 - shares.array()).max(kLeastNoiseShare).sqrt();
  if (size() > 1)
    floor_ = std::min(kMatrixFloor * std::sqrt(condition_of_correlations(basis_)), kHighestFloor);
  write_factor((shares.array() - floor_).max(0).sqrt().matrix().asDiagonal(), at.point);

  // Fisher's information in a balanced design, and the bend of the fold.
  const Vector bends = -2 * sandwich(change.transpose(), here.likelihood).diagonal();
  at.curvature.middleRows(first_, count()).setZero();
  at.curvature.middleCols(first_, count()).setZero();
  for (int i = 0; i < size(); ++i) {
    for (int j = 0; j <= i; ++j) {
      at.curvature(place(i, j), place(i, j)) =
          1 + (i == j ? 2 : 1) * levels_ * shares[j] +
          std::clamp<double>(bends[i], 0, levels_) * units_[i] * units_[i];
    }
  }
}

void CovarianceBlock::save(std::vector<double>& values) const {
  for (const auto part : {as_span(basis_), as_span(inverse_), as_span(units_)})
    values.insert(values.end(), part.begin(), part.end());
  values.push_back(floor_);
}

std::span<const double> CovarianceBlock::load(std::span<const double> values) {
  for (const auto part :
       {as_span(basis_), as_span(inverse_), as_span(units_), std::span(&floor_, 1)}) {
    if (values.size() < part.size()) throw InputError("The fit is not of this model.");
    std::ranges::copy(values.first(part.size()), part.begin());
    values = values.subspan(part.size());
  }
  return values;
}

}  // namespace filbert
