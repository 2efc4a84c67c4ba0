#include "sparse/conditional_gaussian.h"

#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "sparse/operations.h"
#include "support/dense.h"

// With L L' the pinned H_uu, all corrections are made in the whitened space, where they need only
// forward solves. There the covariance of u, with beta held, is
//
//     Pi = I - normals normals' + releases releases'
//
// `normals` is an orthonormal basis of L^-1 C', and `releases` undoes the pins by Woodbury's
// identity. `leverage` = Pi L^-1 B is how u answers beta, whose precision is the Schur complement.

namespace filbert {
namespace {

double log_gram_determinant(const SparseMatrix& rows) {
  const SparseMatrix gram = product(rows, transpose(rows));
  Matrix dense = Matrix::Zero(gram.rows, gram.rows);
  for (int row = 0; row < gram.rows; ++row) {
    for (int at = gram.starts[row]; at < gram.starts[row + 1]; ++at) {
      dense(row, gram.indices[at]) = gram.values[at];
    }
  }
  DenseCholesky factor;
  if (!factor.factorize(dense)) throw InputError("The constraints are not linearly independent.");
  return factor.log_determinant();
}

}  // namespace

GaussianStructure::GaussianStructure(SparseMatrix pattern, SparseMatrix constraints,
                                     std::vector<int> pins, const Ordering& ordering)
    : pattern(std::move(pattern)),
      constraints(std::move(constraints)),
      pins(std::move(pins)),
      symbolic(this->pattern, ordering),
      constraint_log_gram(log_gram_determinant(this->constraints)) {}

struct ConditionalGaussian::Workspace {
  Workspace(const GaussianStructure& structure, int border, int threads)
      : structure(structure),
        size(structure.pattern.rows),
        constraints(structure.constraints.rows),
        pins(static_cast<int>(structure.pins.size())),
        border(border),
        factor(structure.symbolic, threads) {
    const int count = constraints + pins + border;
    require_memory(24.0 * size * count, "Solving for the constraints and coefficients");
    columns.resize(size, count);
  }

  auto normals() { return columns.leftCols(constraints); }
  auto releases() { return columns.middleCols(constraints, pins); }
  [[nodiscard]] auto normals() const { return columns.leftCols(constraints); }
  [[nodiscard]] auto releases() const { return columns.middleCols(constraints, pins); }
  auto leverage() { return columns.rightCols(border); }

  bool factorize_pinned(std::span<const double> values);
  bool orthonormalise_constraints();
  bool release_pins();
  bool eliminate_border(const Eigen::Map<const Matrix>& corner);
  void combine(std::span<double> x, std::span<const double> noise, bool has_mean, Border which,
               Vector& along) const;
  const Matrix& covariance_roots();

  const GaussianStructure& structure;
  int size;
  int constraints;
  int pins;
  int border;

  Cholesky factor;
  std::vector<double> pinned;
  Scratch scratch;  // `along` has a coordinate for each of `columns`
  Matrix columns;   // normals, releases, leverage
  Matrix drawn;
  Matrix overlap;
  Matrix gram;
  DenseCholesky constraint_factor;
  DenseCholesky pin_factor;
  DenseCholesky schur;

  Matrix roots;  // the low-rank parts of S_uu, a column for each element of u
  Matrix unwhitened;
  bool has_roots = false;
};

// Also starts the columns for the pins, each as large as the diagonal that it doubles.
bool ConditionalGaussian::Workspace::factorize_pinned(std::span<const double> values) {
  if (pins == 0) return factor.factorize(values);
  pinned.assign(values.begin(), values.end());
  releases().setZero();
  for (int k = 0; k < pins; ++k) {
    const int node = structure.pins[k];
    double& diagonal = pinned[structure.pattern.starts[node + 1] - 1];
    const double pin = diagonal == 0 ? 1 : std::abs(diagonal);
    diagonal += pin;
    releases()(node, k) = std::sqrt(pin);
  }
  return factor.factorize(pinned);
}

bool ConditionalGaussian::Workspace::orthonormalise_constraints() {
  gram.setZero(constraints, constraints);
  add_inner_products(1, normals(), normals(), gram);
  if (!constraint_factor.factorize(gram)) return false;
  constraint_factor.whiten_columns(normals());
  auto others = columns.rightCols(pins + border);
  overlap.setZero(constraints, pins + border);
  add_inner_products(1, normals(), others, overlap);
  add_combinations(-1, normals(), overlap, others);
  return true;
}

bool ConditionalGaussian::Workspace::release_pins() {
  gram.setIdentity(pins, pins);
  add_inner_products(-1, releases(), releases(), gram);
  if (!pin_factor.factorize(gram)) return false;
  pin_factor.whiten_columns(releases());
  return true;
}

bool ConditionalGaussian::Workspace::eliminate_border(const Eigen::Map<const Matrix>& corner) {
  overlap.setZero(pins, border);
  add_inner_products(1, releases(), leverage(), overlap);
  gram = corner;
  add_inner_products(-1, leverage(), leverage(), gram);
  add_inner_products(-1, overlap, overlap, gram);
  add_combinations(1, releases(), overlap, leverage());
  return schur.factorize(gram);
}

// A solve, a draw, or both at once, up to the backward sweep over u. With `has_mean`, x is
// (L^-1 g_u, g_beta).
void ConditionalGaussian::Workspace::combine(std::span<double> x, std::span<const double> noise,
                                             bool has_mean, Border which, Vector& along) const {
  auto u = as_vector(x.first(size));
  auto beta = as_vector(x.subspan(size));
  const int free = which == Border::kFree ? border : 0;
  along.setZero(columns.cols());
  if (has_mean) {
    add_inner_products(1, columns.middleCols(constraints, pins + free), u,
                       along.segment(constraints, pins + free));
    if (free > 0) {
      beta -= along.tail(border);
      schur.forward(beta);
    }
  } else {
    as_vector(x).setZero();
  }
  if (!noise.empty()) {
    as_vector(x) += as_const_vector(noise.first(x.size()));
    along.segment(constraints, pins) += as_const_vector(noise.last(pins));
  }
  if (free > 0) {
    schur.backward(beta);
    along.tail(border) = -beta;
  } else {
    beta.setZero();
  }
  add_inner_products(-1, normals(), u, along.head(constraints));
  const int used = constraints + pins + free;
  add_combinations(1, columns.leftCols(used), along.head(used), u);
}

const Matrix& ConditionalGaussian::Workspace::covariance_roots() {
  if (!std::exchange(has_roots, true)) {
    unwhitened = columns;
    schur.whiten_columns(unwhitened.rightCols(border));
    if (unwhitened.size() > 0)
      factor.backward(as_span(unwhitened), static_cast<int>(columns.cols()));
    roots = unwhitened.transpose();
  }
  return roots;
}

ConditionalGaussian::ConditionalGaussian(const GaussianStructure& structure, int border,
                                         int threads)
    : workspace_(std::make_unique<Workspace>(structure, border, threads)) {}
ConditionalGaussian::ConditionalGaussian(ConditionalGaussian&&) noexcept = default;
ConditionalGaussian& ConditionalGaussian::operator=(ConditionalGaussian&&) noexcept = default;
ConditionalGaussian::ConditionalGaussian() = default;
ConditionalGaussian::~ConditionalGaussian() = default;

void ConditionalGaussian::watch(Progress* progress) { workspace_->factor.watch(progress); }

bool ConditionalGaussian::factorize(std::span<const double> values, std::span<const double> cross,
                                    std::span<const double> corner) {
  Workspace& w = *workspace_;
  w.has_roots = false;
  if (!w.factorize_pinned(values)) return false;

  const SparseMatrix& constraints = w.structure.constraints;
  w.normals().setZero();
  for (int row = 0; row < constraints.rows; ++row) {
    for (int at = constraints.starts[row]; at < constraints.starts[row + 1]; ++at) {
      w.columns(constraints.indices[at], row) = constraints.values[at];
    }
  }
  w.leverage() = Eigen::Map<const Matrix>(cross.data(), w.size, w.border);
  if (w.columns.size() > 0)
    w.factor.forward(as_span(w.columns), static_cast<int>(w.columns.cols()));
  return w.orthonormalise_constraints() && w.release_pins() &&
         w.eliminate_border({corner.data(), w.border, w.border});
}

double ConditionalGaussian::log_determinant(Border border) const {
  const Workspace& w = *workspace_;
  return w.factor.log_determinant() + w.constraint_factor.log_determinant() -
         w.structure.constraint_log_gram + w.pin_factor.log_determinant() +
         (border == Border::kFree ? w.schur.log_determinant() : 0);
}

void ConditionalGaussian::solve(std::span<double> x, Border border) {
  solve_and_draw({}, x, border);
}

int ConditionalGaussian::noise_size() const {
  return workspace_->size + workspace_->border + workspace_->pins;
}

void ConditionalGaussian::solve_and_draw(std::span<const double> noise, std::span<double> x,
                                         Border border) {
  Workspace& w = *workspace_;
  w.factor.forward(x.first(w.size), w.scratch.sweep);
  w.combine(x, noise, true, border, w.scratch.along);
  w.factor.backward(x.first(w.size), w.scratch.sweep);
}

void ConditionalGaussian::draw(std::span<const double> noise, std::span<double> x, Border border) {
  shared_draw(noise, x, workspace_->scratch, border);
}

void ConditionalGaussian::shared_draw(std::span<const double> noise, std::span<double> x,
                                      Scratch& scratch, Border border) const {
  workspace_->combine(x, noise, false, border, scratch.along);
  workspace_->factor.backward(x.first(workspace_->size), scratch.sweep);
}

// G ignores the normals, and with R the releases, the directions (-R a, a).
void ConditionalGaussian::project(std::span<const double> noise, Vector& result) const {
  const Workspace& w = *workspace_;
  result = as_const_vector(noise);
  auto u = result.head(w.size);
  Vector along = Vector::Zero(w.constraints);
  add_inner_products(1, w.normals(), u, along);
  add_combinations(-1, w.normals(), along, u);
  along = result.tail(w.pins);
  add_inner_products(-1, w.releases(), u, along);
  // (I + R'R)^-1 is L'L, where L is the pins' factor.
  const Matrix lower = w.pin_factor.lower();
  along = times(Matrix(lower.transpose()), times(lower, along));
  add_combinations(1, w.releases(), along, u);
  result.tail(w.pins) -= along;
}

void ConditionalGaussian::draw_columns(const Matrix& noise, Matrix& x) {
  Workspace& w = *workspace_;
  x.resize(w.size + w.border, noise.cols());
  for (Eigen::Index k = 0; k < x.cols(); ++k)
    w.combine(as_span(x.col(k)), as_span(noise.col(k)), false, Border::kFree, w.scratch.along);
  if (w.size == 0) return;
  w.drawn = x.topRows(w.size);
  w.factor.backward(as_span(w.drawn), static_cast<int>(x.cols()));
  x.topRows(w.size) = w.drawn;
}

void ConditionalGaussian::draw_adjoint(std::span<double> x, std::span<double> noise) {
  shared_adjoint(x, noise, workspace_->scratch);
}

void ConditionalGaussian::shared_adjoint(std::span<double> x, std::span<double> noise,
                                         Scratch& scratch) const {
  const Workspace& w = *workspace_;
  w.factor.forward(x.first(w.size), scratch.sweep);
  auto u = as_vector(x.first(w.size));
  auto beta = as_vector(x.subspan(w.size));
  Vector& along = scratch.along.setZero(w.columns.cols());
  add_inner_products(1, w.columns, u, along);
  add_combinations(-1, w.normals(), along.head(w.constraints), u);
  beta -= along.tail(w.border);
  w.schur.forward(beta);
  as_vector(noise.first(x.size())) = as_vector(x);
  as_vector(noise.last(w.pins)) = along.segment(w.constraints, w.pins);
}

void ConditionalGaussian::selected_covariance(std::span<double> values, Border border) {
  Workspace& w = *workspace_;
  w.factor.selected_inverse(values);
  const int used = w.constraints + w.pins + (border == Border::kFree ? w.border : 0);
  if (used == 0) return;
  const Matrix& roots = w.covariance_roots();
  const SparseMatrix& pattern = w.structure.pattern;
  for (int row = 0; row < pattern.rows; ++row) {
    Vector& along = w.scratch.along = roots.col(row);
    along.head(w.constraints) *= -1;
    for (int at = pattern.starts[row]; at < pattern.starts[row + 1]; ++at) {
      values[at] += along.head(used).dot(roots.col(pattern.indices[at]).head(used));
    }
  }
}

void ConditionalGaussian::border_covariance(std::span<double> cross, std::span<double> corner) {
  Workspace& w = *workspace_;
  if (!corner.empty()) Eigen::Map<Matrix>(corner.data(), w.border, w.border) = w.schur.inverse();
  if (cross.empty()) return;
  w.covariance_roots();
  w.gram.setIdentity(w.border, w.border);
  w.schur.whiten_columns(w.gram);
  w.gram.transposeInPlace();
  Eigen::Map<Matrix> result(cross.data(), w.size, w.border);
  result.setZero();
  add_combinations(-1, w.unwhitened.rightCols(w.border), w.gram, result);
}

}  // namespace filbert
