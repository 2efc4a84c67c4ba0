#include "latent/noiseless/eliminated_gaussian.h"

#include <algorithm>

#include "sparse/operations.h"

// T has the sparse part F, from the free elements, and the dense part G, from the coefficients.

namespace filbert {
namespace {

class EliminatedGaussian final : public ConditionalGaussian {
 public:
  EliminatedGaussian(const ExactRows& rows, int threads)
      : rows_(rows),
        pattern_(rows.structure.gaussian->pattern),
        f_(rows.from_free),
        g_(rows.from_coefficients),
        inner_(*rows.free, static_cast<int>(g_.rows()), threads),
        z_(f_.columns + g_.rows()),
        values_(rows.free->pattern.entries()),
        scattered_(Vector::Zero(f_.columns)) {}

  void watch(Progress* progress) override { inner_.watch(progress); }

  bool factorize(std::span<const double> values, std::span<const double> /*cross*/,
                 std::span<const double> corner) override {
    reduce_sparse(values);
    by_element_.setZero(g_.rows(), g_.cols());  // (H G)'
    for (int i = 0; i < pattern_.rows; ++i) {
      for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1]; ++at) {
        const int j = pattern_.indices[at];
        by_element_.col(i) += values[at] * g_.col(j);
        if (j != i) by_element_.col(j) += values[at] * g_.col(i);
      }
    }
    cross_.setZero(f_.columns, g_.rows());
    for (int i = 0; i < f_.rows; ++i) {
      for (int at = f_.starts[i]; at < f_.starts[i + 1]; ++at)
        cross_.row(f_.indices[at]) += f_.values[at] * by_element_.col(i).transpose();
    }
    corner_ = Eigen::Map<const Matrix>(corner.data(), g_.rows(), g_.rows());
    corner_.noalias() += by_element_ * g_.transpose();
    return inner_.factorize(as_span(values_), as_span(cross_), as_span(corner_));
  }

  [[nodiscard]] double log_determinant(Border border) const override {
    return inner_.log_determinant(border) + 2 * rows_.log_pivots;
  }
  [[nodiscard]] int noise_size() const override { return pivots() + inner_.noise_size(); }

  void solve_and_draw(std::span<const double> noise, std::span<double> x, Border border) override {
    gather(x);
    inner_.solve_and_draw(noise.empty() ? noise : noise.subspan(pivots()), as_span(z_), border);
    spread(as_span(z_), x);
  }
  void draw(std::span<const double> noise, std::span<double> x, Border border) override {
    inner_.draw(noise.subspan(pivots()), as_span(z_), border);
    spread(as_span(z_), x);
  }
  void draw_columns(const Matrix& noise, Matrix& x) override {
    Matrix z;
    inner_.draw_columns(noise.bottomRows(inner_.noise_size()), z);
    x.resize(f_.rows + g_.rows(), z.cols());
    for (Eigen::Index k = 0; k < z.cols(); ++k) spread(as_span(z.col(k)), as_span(x.col(k)));
  }
  void draw_adjoint(std::span<double> x, std::span<double> noise) override {
    gather(x);
    std::ranges::fill(noise.first(pivots()), 0.0);
    inner_.draw_adjoint(as_span(z_), noise.subspan(pivots()));
  }

  // With C and V the border's blocks of the covariance of z, the border adds K G' + G K', where
  // K = F C + G V / 2.
  void selected_covariance(std::span<double> values, Border border) override {
    inner_.selected_covariance(as_span(values_), border);
    spread_sparse(values);
    if (border == Border::kHeld || g_.rows() == 0) return;
    find_border(0.5);
    for (int i = 0; i < pattern_.rows; ++i) {
      for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1]; ++at) {
        const int j = pattern_.indices[at];
        values[at] += by_element_.col(i).dot(g_.col(j)) + g_.col(i).dot(by_element_.col(j));
      }
    }
  }
  void border_covariance(std::span<double> cross, std::span<double> corner) override {
    inner_.border_covariance({}, corner);
    if (cross.empty()) return;
    find_border(1);
    Eigen::Map<Matrix>(cross.data(), g_.cols(), g_.rows()) = by_element_.transpose();
  }

 private:
  // So many normals go unused, which leaves those of the coefficients in their usual place.
  [[nodiscard]] int pivots() const { return f_.rows - f_.columns; }

  // z = T' x
  void gather(std::span<const double> x) {
    z_ << Vector::Zero(f_.columns), as_const_vector(x.subspan(f_.rows));
    add_transposed_product(f_, x.first(f_.rows), as_span(z_).first(f_.columns));
    z_.tail(g_.rows()).noalias() += g_ * as_const_vector(x.first(f_.rows));
  }
  // x = T z
  void spread(std::span<const double> z, std::span<double> x) const {
    const auto coefficients = as_const_vector(z.subspan(f_.columns));
    as_vector(x.first(f_.rows)).noalias() = g_.transpose() * coefficients;
    add_product(f_, z.first(f_.columns), x.first(f_.rows));
    as_vector(x.subspan(f_.rows)) = coefficients;
  }

  // The transpose of F C + share * G V.
  void find_border(double share) {
    inner_.border_covariance(as_span(cross_), as_span(corner_));
    by_element_.noalias() = (share * corner_) * g_;
    for (int i = 0; i < f_.rows; ++i) {
      for (int at = f_.starts[i]; at < f_.starts[i + 1]; ++at)
        by_element_.col(i) += f_.values[at] * cross_.row(f_.indices[at]).transpose();
    }
  }

  // Calls body(b, slot, weight, is_diagonal) for each entry of row i of F with each free element b
  // that the row reaches.
  template <typename Body>
  void for_pairs(int i, const Body& body) const {
    const SparseMatrix& reach = rows_.reach;
    for (int at = f_.starts[i]; at < f_.starts[i + 1]; ++at) {
      const int a = f_.indices[at];
      for (int other = reach.starts[i]; other < reach.starts[i + 1]; ++other) {
        const int b = reach.indices[other];
        body(b, rows_.free->pattern.find(std::max(a, b), std::min(a, b)), f_.values[at], a == b);
      }
    }
  }
  void clear_scattered(int i) {
    for (int at = rows_.reach.starts[i]; at < rows_.reach.starts[i + 1]; ++at)
      scattered_[rows_.reach.indices[at]] = 0;
  }

  // F' H F, as M + M' with M from H's lower triangle and half of its diagonal.
  void reduce_sparse(std::span<const double> values) {
    values_.setZero();
    for (int i = 0; i < f_.rows; ++i) {
      if (f_.starts[i] == f_.starts[i + 1]) continue;
      for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1]; ++at) {
        const int j = pattern_.indices[at];
        const double value = j == i ? values[at] / 2 : values[at];
        for (int own = f_.starts[j]; value != 0 && own < f_.starts[j + 1]; ++own)
          scattered_[f_.indices[own]] += value * f_.values[own];
      }
      for_pairs(i, [&](int b, int slot, double weight, bool is_diagonal) {
        values_[slot] += (is_diagonal ? 2 : 1) * weight * scattered_[b];
      });
      clear_scattered(i);
    }
  }

  // F S F' on H's pattern, from the free elements' S.
  void spread_sparse(std::span<double> values) {
    std::ranges::fill(values, 0.0);
    for (int i = 0; i < f_.rows; ++i) {
      if (f_.starts[i] == f_.starts[i + 1]) continue;
      for_pairs(i, [&](int b, int slot, double weight, bool /*is_diagonal*/) {
        scattered_[b] += weight * values_[slot];
      });
      for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1]; ++at) {
        const int j = pattern_.indices[at];
        for (int own = f_.starts[j]; own < f_.starts[j + 1]; ++own)
          values[at] += f_.values[own] * scattered_[f_.indices[own]];
      }
      clear_scattered(i);
    }
  }

  const ExactRows& rows_;
  const SparseMatrix& pattern_;
  const SparseMatrix& f_;
  const Matrix& g_;  // transposed
  ConditionalGaussian inner_;

  Vector z_;
  Vector values_;  // on the free elements' pattern
  Matrix cross_;
  Matrix corner_;
  Matrix by_element_;  // coefficient, element of u
  Vector scattered_;   // by free element; zero between rows
};

}  // namespace

std::unique_ptr<ConditionalGaussian> eliminated_gaussian(const ExactRows& rows, int threads) {
  return std::make_unique<EliminatedGaussian>(rows, threads);
}

}  // namespace filbert
