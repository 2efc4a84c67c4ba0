#include "filbert/hypotheses.h"

#include <array>
#include <vector>

#include "check.h"
#include "filbert/errors.h"

namespace {

using namespace filbert;
using namespace filbert::testing;

// Three groups with the means 2, 3 and 7, each with a sum of squares of 2.
Model one_way_layout() {
  const Response response{{1, 2, 3, 2, 3, 4, 6, 7, 8}, {}};
  std::vector<Triplet> indicators;
  for (int row = 0; row < 9; ++row) indicators.push_back({row, row / 3, 1});
  ModelSpec spec;
  spec.family = make_family("gaussian");
  spec.fixed = SparseMatrix::from_triplets(9, 3, indicators);
  spec.coefficient_names = {"a", "b", "c"};
  return {Design(spec), response};
}

}  // namespace

int main() {
  const Model model = one_way_layout();
  FitOptions options;
  options.method = Method::kMl;
  options.reml = true;
  const Fit fitted = fit(model, options);

  // All three pairs, of which the last follows from the others.
  const auto pairs = SparseMatrix::from_triplets(
      3, 3,
      std::array<Triplet, 6>{
          {{0, 0, 1}, {0, 1, -1}, {1, 0, 1}, {1, 2, -1}, {2, 1, 1}, {2, 2, -1}}});
  const Test found = test(model, fitted, {pairs});
  check_near(found.df, 2, 0, "a contrast that repeats others adds no degree of freedom");
  check_near(found.residual_df, 6, 0.01, "the residual degrees of freedom");
  check_near(found.statistic, 21, 0.01, "F is the ratio of the mean squares");
  check_near(found.p_value, 1.0 / 512, 2e-5, "the tail of F(2, 6) is (1 + F / 3)^-3");

  const Estimate first = estimate(model, fitted, {pairs}).front();
  check_near(first.mean, -1, 1e-6, "a difference of means");
  check_near(first.error, std::sqrt(2.0 / 3), 1e-3, "its error");

  check_throws<InputError>([&] { test(model, fitted, {SparseMatrix::identity(2)}); },
                           "too few columns");
  check_throws<InputError>([&] { test(model, fitted, {{}, 0}); }, "a term that is not there");
  options.method = Method::kMode;
  options.reml = false;
  check_throws<InputError>([&] { test(model, fit(model, options), {pairs}); }, "a Bayesian fit");
  return exit_status();
}
