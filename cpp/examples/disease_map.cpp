// A model from built-in terms, fitted by every method: counts in the cells of a square lattice.

#include <filbert/fit.h>
#include <filbert/terms.h>

#include <cmath>
#include <numeric>
#include <random>

#include "report.h"

namespace {

constexpr int kSide = 12;
constexpr int kCells = kSide * kSide;

filbert::SparseMatrix lattice() {
  std::vector<filbert::Triplet> edges;
  const auto join = [&](int a, int b) { edges.insert(edges.end(), {{a, b, 1}, {b, a, 1}}); };
  for (int cell = 0; cell < kCells; ++cell) {
    if (cell % kSide > 0) join(cell, cell - 1);
    if (cell >= kSide) join(cell, cell - kSide);
  }
  return filbert::SparseMatrix::from_triplets(kCells, kCells, edges);
}

}  // namespace

int main() {
  filbert::Random random(1);
  const std::vector<double> expected(kCells, 30);
  std::vector<filbert::Triplet> fixed;
  filbert::Response cases;
  for (int cell = 0; cell < kCells; ++cell) {
    const double poverty = random.normal();
    const double risk = 0.3 * poverty + 0.4 * std::sin(cell / 30.0) + 0.2 * random.normal();
    fixed.insert(fixed.end(), {{cell, 0, 1}, {cell, 1, poverty}});
    cases.values.push_back(std::poisson_distribution(expected[cell] * std::exp(risk))(random));
  }
  std::vector<int> cell_of_row(kCells);
  std::iota(cell_of_row.begin(), cell_of_row.end(), 0);

  filbert::ModelSpec spec;
  spec.family = filbert::make_family("poisson");
  spec.fixed = filbert::SparseMatrix::from_triplets(kCells, 2, fixed);
  spec.coefficient_names = {"Intercept", "poverty"};
  spec.exposure = expected;
  spec.terms.push_back(
      {"cell", filbert::terms::bym2(lattice()), filbert::terms::level_design(cell_of_row, kCells)});
  spec.priors["cell.sd"] = filbert::Prior::pc_sd(1, 0.01);
  const filbert::Model model(filbert::Design(spec), cases);

  using enum filbert::Method;
  for (const auto& [name, method] : {std::pair("nuts", kNuts), std::pair("nested", kNested),
                                     std::pair("mode", kMode), std::pair("ml", kMl)}) {
    filbert::FitOptions options;
    options.method = method;
    options.run.seed = 1;
    const filbert::Fit fit = filbert::fit(model, options);
    std::cout << name << '\n';
    if (report(fit) != EXIT_SUCCESS) return EXIT_FAILURE;
    const filbert::Summary first = filbert::summarise_effects(model.design(), fit, 0).front();
    std::cout << "  the first cell's effect is " << first.mean << '\n';
  }
}
