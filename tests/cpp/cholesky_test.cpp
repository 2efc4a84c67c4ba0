#include "sparse/cholesky.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "check.h"
#include "filbert/errors.h"
#include "filbert/random.h"
#include "latent/terms/shifted_determinant.h"
#include "sparse/operations.h"
#include "support/progress.h"

namespace {

using filbert::Cholesky;
using filbert::Random;
using filbert::SparseMatrix;
using filbert::SymbolicFactor;
using filbert::testing::check;
using filbert::testing::check_near;
using filbert::testing::check_throws;
using Edges = std::vector<std::pair<int, int>>;

// Random weights of either sign on the edges, and a diagonal that just dominates them.
SparseMatrix precision_on(int size, const Edges& edges) {
  Random random(1);
  std::vector<filbert::Triplet> triplets;
  for (int i = 0; i < size; ++i) triplets.push_back({i, i, 0.01 + random.uniform()});
  for (const auto& [a, b] : edges) {
    if (a == b) continue;
    const double weight = random.normal();
    triplets.push_back({std::max(a, b), std::min(a, b), weight});
    for (const int end : {a, b}) triplets.push_back({end, end, std::abs(weight)});
  }
  return SparseMatrix::from_triplets(size, size, triplets);
}

Edges lattice(int side) {
  Edges edges;
  for (int cell = 0; cell < side * side; ++cell) {
    if (cell % side > 0) edges.emplace_back(cell, cell - 1);
    if (cell >= side) edges.emplace_back(cell, cell - side);
  }
  return edges;
}

// Each of the first `many` nodes meets `each` of the `few` after them, from a window of them.
Edges crossed(int many, int few, int each, int window) {
  Random random(2);
  Edges edges;
  for (int i = 0; i < many; ++i) {
    const int start = i % (few - window + 1);
    for (int k = 0; k < each; ++k) {
      edges.emplace_back(i, many + start + static_cast<int>(random() % window));
    }
  }
  return edges;
}

Edges random_edges(int size, int count) {
  Random random(size, count);
  Edges edges(count);
  for (auto& edge : edges) edge = {random() % size, random() % size};
  return edges;
}

std::vector<double> normals(int count) {
  std::vector<double> values(count);
  Random(3).fill_normal(values);
  return values;
}

void check_solves(const std::string& name, const SparseMatrix& matrix, Cholesky& factor) {
  const int size = matrix.rows;
  for (const int columns : {1, 2, 4, 9}) {
    const std::vector<double> given = normals(size * columns);
    std::vector<double> x = given;
    factor.forward(x, columns);
    const double whitened = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
    factor.backward(x, columns);
    check_near(whitened, std::inner_product(x.begin(), x.end(), given.begin(), 0.0),
               1e-10 * whitened, name + ": the forward solve whitens");
    std::vector<double> product(given.size());
    for (int start = 0; start < size * columns; start += size) {
      add_symmetric_product(matrix, matrix.values, std::span(x).subspan(start, size),
                            std::span(product).subspan(start, size));
    }
    double error = 0;
    for (std::size_t i = 0; i < given.size(); ++i) error += std::abs(product[i] - given[i]);
    check_near(error, 0, 1e-12 * size * columns, name + ": solves leave no residual");
  }
}

void matches_dense_algebra(const std::string& name, const SparseMatrix& matrix) {
  const int size = matrix.rows;
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(size, size);
  for (int row = 0; row < size; ++row) {
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      dense(row, matrix.indices[at]) = matrix.values[at];
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> reference(dense);
  const Eigen::MatrixXd inverse = reference.solve(Eigen::MatrixXd::Identity(size, size));

  Cholesky factor{SymbolicFactor(matrix)};
  check(factor.factorize(matrix.values), name + ": factorises");
  check_near(factor.log_determinant(), 2 * reference.matrixLLT().diagonal().array().log().sum(),
             1e-9, name + ": log determinant");
  std::vector<double> selected(matrix.entries());
  factor.selected_inverse(selected);
  double error = 0;
  for (int row = 0; row < size; ++row) {
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      error += std::abs(selected[at] - inverse(row, matrix.indices[at]));
    }
  }
  check_near(error, 0, 1e-10, name + ": selected inverse");
  check_solves(name, matrix, factor);
}

// Too large for dense algebra, but each row of H times the same row of its inverse is 1.
void is_right_and_the_same_on_any_threads(const std::string& name, const SparseMatrix& matrix) {
  const SymbolicFactor symbolic(matrix);
  std::vector<double> first;
  for (const int threads : {1, 2, 3}) {
    Cholesky factor(symbolic, threads);
    check(factor.factorize(matrix.values), name + ": factorises");
    std::vector<double> results(matrix.entries());
    factor.selected_inverse(results);
    std::vector<double> x = normals(9 * matrix.rows);
    factor.forward(x, 9);
    results.insert(results.end(), x.begin(), x.end());
    results.push_back(factor.log_determinant());
    if (threads == 1) first = results;
    check(results == first, name + ": the same bits on any threads");
    if (threads == 2) check_solves(name, matrix, factor);
  }
  std::vector<double> ones(matrix.rows, 1.0);
  std::vector<double> sums(matrix.rows);
  for (int at = 0; at < matrix.entries(); ++at) first[at] *= matrix.values[at];
  add_symmetric_product(matrix, std::span(first).first(matrix.entries()), ones, sums);
  double error = 0;
  for (const double sum : sums) error += std::abs(sum - 1);
  check_near(error, 0, 1e-8, name + ": the diagonal of H times its inverse");
}

void refuses_what_is_not_positive_definite_and_recovers() {
  const SparseMatrix matrix = precision_on(100, lattice(10));
  Cholesky factor{SymbolicFactor(matrix)};
  for (const double bad : {-1e3, std::numeric_limits<double>::infinity(), std::nan("")}) {
    for (int at = 0; at < matrix.entries(); ++at) {
      std::vector<double> values = matrix.values;
      values[at] = bad;
      check(!factor.factorize(values), "a bad entry is refused");
    }
  }
  std::vector<double> poisoned(100, std::nan(""));
  factor.forward(poisoned);
  check(factor.factorize(matrix.values), "a good matrix follows a bad one");
  check_solves("after a refusal", matrix, factor);
}

void log_determinant_survives_extreme_scales() {
  for (const double scale : {1e-300, 1e300}) {
    SparseMatrix matrix = SparseMatrix::identity(50);
    matrix.values.assign(50, scale);
    Cholesky factor{SymbolicFactor(matrix)};
    check(factor.factorize(matrix.values), "an extreme scale factorises");
    check_near(factor.log_determinant(), 50 * std::log(scale), 1e-9, "extreme log determinant");
  }
}

void keeps_the_better_ordering() {
  const SparseMatrix heavy = precision_on(1500, random_edges(1500, 6000));
  int calls = 0;
  const filbert::Ordering natural = [&](const SparseMatrix& graph) {
    ++calls;
    std::vector<int> order(graph.rows);
    std::iota(order.begin(), order.end(), 0);
    return order;
  };
  check(SymbolicFactor(heavy, natural).flops() == SymbolicFactor(heavy).flops() && calls == 1,
        "a worse proposal is tried and dropped");
  check(SymbolicFactor(precision_on(100, lattice(10)), natural).size() == 100 && calls == 1,
        "a thin factor asks for no proposal");
  if (const filbert::Ordering metis = filbert::nested_dissection()) {
    const SparseMatrix grid = precision_on(400 * 400, lattice(400));
    check(SymbolicFactor(grid, metis).flops() < SymbolicFactor(grid).flops(),
          "METIS wins on a grid");
  }
  const filbert::Ordering repeats = [](const SparseMatrix& graph) {
    return std::vector<int>(graph.rows);
  };
  check_throws<filbert::InputError>([&] { SymbolicFactor(heavy, repeats); },
                                    "a proposal must be a permutation");
}

void a_heavy_factorisation_can_be_cancelled() {
  const SparseMatrix heavy = precision_on(1500, random_edges(1500, 6000));
  Cholesky factor{SymbolicFactor(heavy)};
  filbert::Progress progress([](auto&&...) { throw std::range_error("cancelled"); });
  factor.watch(&progress);
  check_throws<std::range_error>(
      [&] {
        for (int i = 0; i < 1000; ++i) check(factor.factorize(heavy.values), "factorises");
      },
      "the callback's exception reaches the caller");
}

void the_series_of_a_determinant_can_be_cancelled() {
  const filbert::terms::ShiftedDeterminant determinant(precision_on(40000, lattice(200)),
                                                       std::vector(40000, 1.0), {});
  filbert::Progress progress([](auto&&...) { throw std::range_error("cancelled"); });
  const filbert::Progress::Employment employment(&progress);
  check_throws<std::range_error>(
      [&] {
        for (int power = 0; power < 100; ++power) determinant(std::pow(10.0, power));
      },
      "the job of this thread is asked whether to go on");
}

void hubs_go_last() {
  const SparseMatrix arrow = precision_on(20003, crossed(20000, 3, 30, 3));
  check(SymbolicFactor(arrow).entries() <= arrow.entries() + 3, "an arrow fills only its corner");
}

// The pattern of a long smooth curve in a basis of two levels.
void hubs_along_a_chain_add_little_fill() {
  constexpr int kLength = 100000;
  constexpr int kStretch = 666;
  Edges edges;
  for (int i = 2; i < kLength; ++i) {
    const int hub = kLength + i / kStretch;
    edges.insert(edges.end(), {{i, i - 1}, {i, i - 2}, {i, hub}, {i, hub + 1}});
  }
  const SparseMatrix chain = precision_on(kLength + kLength / kStretch + 2, edges);
  check(SymbolicFactor(chain).entries() < 4 * chain.entries(), "hubs do not pile up on a chain");
}

}  // namespace

int main() {
  for (const int size : {0, 1, 7}) matches_dense_algebra("diagonal", precision_on(size, {}));
  for (const int size : {2, 5, 13, 40, 150}) {
    for (const int degree : {1, 2, 4, 30}) {
      matches_dense_algebra("random", precision_on(size, random_edges(size, size * degree)));
    }
  }
  matches_dense_algebra("lattice", precision_on(400, lattice(20)));
  matches_dense_algebra("crossed", precision_on(550, crossed(300, 250, 20, 250)));
  is_right_and_the_same_on_any_threads("lattice", precision_on(150 * 150, lattice(150)));
  is_right_and_the_same_on_any_threads("crossed", precision_on(3700, crossed(3000, 700, 9, 700)));
  is_right_and_the_same_on_any_threads("hubs", precision_on(30300, crossed(30000, 300, 12, 30)));
  refuses_what_is_not_positive_definite_and_recovers();
  log_determinant_survives_extreme_scales();
  keeps_the_better_ordering();
  a_heavy_factorisation_can_be_cancelled();
  the_series_of_a_determinant_can_be_cancelled();
  hubs_go_last();
  hubs_along_a_chain_add_little_fill();
  return filbert::testing::exit_status();
}
