#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <span>
#include <vector>

// Dense algebra that several parts share. The heavy templates are instantiated once, behind it.

namespace filbert {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using MatrixView = Eigen::Ref<const Matrix>;

inline Eigen::Map<Vector> as_vector(std::span<double> values) {
  return {values.data(), std::ssize(values)};
}
inline Eigen::Map<const Vector> as_const_vector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

// The elements of a vector or matrix that is contiguous in memory.
template <typename Dense>
auto as_span(Dense&& dense) {  // NOLINT(cppcoreguidelines-missing-std-forward)
  return std::span(dense.data(), static_cast<std::size_t>(dense.size()));
}

template <typename Dense>
std::vector<double> to_std(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

// result += scale * left' * right, and result += scale * left * right. Unlike a general product,
// they stay fast when the operands are tall and only a few columns wide.
void add_inner_products(double scale, const MatrixView& left, const MatrixView& right,
                        Eigen::Ref<Matrix> result);
void add_combinations(double scale, const MatrixView& left, const MatrixView& right,
                      Eigen::Ref<Matrix> result);

Matrix times(const MatrixView& left, const MatrixView& right);
// map * symmetric * map'.
Matrix sandwich(const MatrixView& map, const MatrixView& symmetric);

// L L' for a small positive definite matrix.
class DenseCholesky {
 public:
  // False if the matrix is not positive definite. It reads the lower triangle.
  bool factorize(const MatrixView& matrix);

  [[nodiscard]] double log_determinant() const;
  // x becomes L^-1 x, L^-T x or (L L')^-1 x.
  void forward(Eigen::Ref<Vector> x) const;
  void backward(Eigen::Ref<Vector> x) const;
  void solve(Eigen::Ref<Vector> x) const;
  // columns becomes columns * L^-T.
  void whiten_columns(Eigen::Ref<Matrix> columns) const;

  [[nodiscard]] Matrix lower() const;
  [[nodiscard]] Matrix inverse() const;

 private:
  Eigen::LLT<Matrix> factor_;
};

struct Spectrum {
  Vector values;  // increasing
  Matrix vectors;

  explicit Spectrum(const MatrixView& symmetric);
  // The matrix with its eigenvalues raised to a power.
  [[nodiscard]] Matrix power(double exponent) const;
};

}  // namespace filbert
