// Levels, prior draws and grouped cross-validation, for a normal mean whose answers are known.

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "check.h"
#include "filbert/checks.h"
#include "filbert/errors.h"
#include "filbert/fit.h"

namespace {

using filbert::testing::check_near;
using filbert::testing::check_throws;

constexpr double kNormal90 = 1.2815515655446004;

// Three values with noise 1, about a mean with a standard normal prior.
filbert::Model normal_mean() {
  filbert::ModelSpec spec;
  spec.family = filbert::make_family("gaussian");
  const std::vector<filbert::Triplet> ones{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}};
  spec.fixed = filbert::SparseMatrix::from_triplets(3, 1, ones);
  spec.coefficient_names = {"mean"};
  spec.priors["mean"] = filbert::Prior::normal(0, 1);
  spec.priors["sigma"] = filbert::Prior::fixed(1);
  return {filbert::Design(spec), {{1, 2, 5}, {}}};
}

}  // namespace

int main() {
  const filbert::Model model = normal_mean();
  filbert::FitOptions options;
  options.method = filbert::Method::kNested;
  const filbert::Fit fit = filbert::fit(model, options);
  check_near(summarise(model, fit, 0.8)[0].upper, 2 + kNormal90 / 2, 1e-6, "an 80% interval");
  check_near(contrast(fit, std::array{-2.0}, 0.8).lower, -4 - kNormal90, 1e-6, "and a contrast's");
  check_throws<filbert::InputError>([&] { summarise(model, fit, 95); }, "a level is below 1");

  // Given the first two, the third is normal with mean 1 and variance 4 / 3.
  const filbert::Draws draws = make_draws(model, fit, options);
  check_near(loo_by_group(model, draws, std::array{-1, -1, 0}).elpd,
             -6 - std::log(8 * std::numbers::pi / 3) / 2, 1e-9, "a group's score");
  check_throws<filbert::InputError>([&] { loo_by_group(model, draws, std::array{0, 1}); },
                                    "each row needs a group");

  options.method = filbert::Method::kPrior;
  options.draws = 20000;
  const filbert::Fit prior = filbert::fit(model, options);
  check_near(summarise(model, prior, 0.8)[0].upper, kNormal90, 0.05, "the prior's interval");
  return filbert::testing::exit_status();
}
