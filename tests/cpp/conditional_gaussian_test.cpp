#include "sparse/conditional_gaussian.h"

#include <vector>

#include "check.h"
#include "filbert/random.h"
#include "support/dense.h"

namespace {

using namespace filbert;
using testing::check;
using testing::check_near;
using Border = ConditionalGaussian::Border;

Matrix random_matrix(Eigen::Index rows, Eigen::Index columns, Random& random) {
  Matrix result(rows, columns);
  random.fill_normal(as_span(result));
  return result;
}

SparseMatrix stored(const Matrix& dense, bool lower) {
  std::vector<Triplet> triplets;
  for (int i = 0; i < dense.rows(); ++i) {
    for (int j = 0; j < (lower ? i + 1 : dense.cols()); ++j)
      triplets.push_back({i, j, dense(i, j)});
  }
  return SparseMatrix::from_triplets(static_cast<int>(dense.rows()), static_cast<int>(dense.cols()),
                                     triplets);
}

void check_same(const Matrix& got, const Matrix& want, const char* what) {
  check_near((got - want).norm(), 0, 1e-8 * (1 + want.norm()), what);
}

// H has a null space with as many dimensions as there are constraints.
void singular_precision_matches_dense_algebra(int size, int constraints, int border,
                                              Random& random) {
  const int total = size + border;
  Matrix root = random_matrix(total, 2 * total, random);
  const Matrix null =
      Spectrum(sandwich(random_matrix(size, size, random), Matrix::Identity(size, size)))
          .vectors.leftCols(constraints);
  root.topRows(size) -= times(null, times(Matrix(null.transpose()), root.topRows(size)));
  const Matrix precision = times(root, Matrix(root.transpose()));
  Matrix rows = Matrix::Zero(constraints, total);
  rows.leftCols(size) = null.transpose() + 0.1 * random_matrix(constraints, size, random);

  const auto on_subspace = [&](int kept, double& log_determinant) {
    const Matrix c = rows.leftCols(kept);
    const Matrix basis =
        Spectrum(times(Matrix(c.transpose()), c)).vectors.leftCols(kept - constraints);
    DenseCholesky reduced;
    reduced.factorize(sandwich(Matrix(basis.transpose()), precision.topLeftCorner(kept, kept)));
    log_determinant = reduced.log_determinant();
    Matrix covariance = Matrix::Zero(total, total);
    covariance.topLeftCorner(kept, kept) = sandwich(basis, reduced.inverse());
    return covariance;
  };

  std::vector<int> pins;
  for (int k = 0; k < constraints; ++k) pins.push_back(2 * k);
  const GaussianStructure structure(stored(precision.topLeftCorner(size, size), true),
                                    stored(rows.leftCols(size), false), pins);
  ConditionalGaussian gaussian(structure, border);
  const Matrix cross = precision.topRightCorner(size, border);
  const Matrix corner = precision.bottomRightCorner(border, border);
  check(gaussian.factorize(structure.pattern.values, as_span(cross), as_span(corner)),
        "factorises");

  for (const Border which : {Border::kHeld, Border::kFree}) {
    double log_determinant = 0;
    const Matrix covariance = on_subspace(which == Border::kFree ? total : size, log_determinant);
    check_near(gaussian.log_determinant(which), log_determinant, 1e-8, "log determinant");

    Matrix solved = Matrix::Identity(total, total);
    for (int j = 0; j < total; ++j) gaussian.solve(as_span(solved.col(j)), which);
    check_same(solved, covariance, "solve");

    const Matrix noise = Matrix::Identity(gaussian.noise_size(), gaussian.noise_size());
    Matrix map(total, gaussian.noise_size());
    for (int j = 0; j < map.cols(); ++j)
      gaussian.draw(as_span(noise.col(j)), as_span(map.col(j)), which);
    check_same(sandwich(map, noise), covariance, "the covariance of a draw");

    std::vector<double> selected(structure.pattern.entries());
    gaussian.selected_covariance(selected, which);
    check_same(as_vector(selected),
               as_const_vector(stored(covariance.topLeftCorner(size, size), true).values),
               "selected covariance");
    if (which == Border::kHeld) continue;

    Matrix x = random_matrix(total, 1, random);
    const Matrix expected = times(Matrix(map.transpose()), x);
    Vector adjoint(gaussian.noise_size());
    gaussian.draw_adjoint(as_span(x), as_span(adjoint));
    check_same(adjoint, expected, "the adjoint of a draw");

    Matrix cross_covariance(size, border);
    Matrix corner_covariance(border, border);
    gaussian.border_covariance(as_span(cross_covariance), as_span(corner_covariance));
    check_same(cross_covariance, covariance.topRightCorner(size, border), "cross covariance");
    check_same(corner_covariance, covariance.bottomRightCorner(border, border),
               "corner covariance");
  }
}

}  // namespace

int main() {
  Random random(1);
  for (const int constraints : {0, 1, 9}) {
    for (const int border : {0, 2, 10})
      singular_precision_matches_dense_algebra(25, constraints, border, random);
  }
  return testing::exit_status();
}
