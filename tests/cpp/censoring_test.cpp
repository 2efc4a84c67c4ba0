// Censored times through the public headers, against closed forms.

#include "filbert/censoring.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "check.h"
#include "filbert/errors.h"
#include "filbert/fit.h"
#include "filbert/predict.h"

namespace {

using namespace filbert;
using namespace filbert::testing;

constexpr double kNever = std::numeric_limits<double>::infinity();

Response five_times() {
  return {.values = {1, 2, 3, 4, 6},
          .trials = {},
          .upper = {1, kNever, 3, 4, kNever},
          .entry = {0, 0, 0, 2.5, 0}};
}

Fit by_likelihood(const Model& model) {
  FitOptions options;
  options.method = Method::kMl;
  return fit(model, options);
}

void an_exponential_mean_is_the_time_at_risk_over_the_events() {
  ModelSpec spec;
  spec.family = censored(make_family("weibull"), {.late_entry = true});
  spec.fixed = SparseMatrix::from_triplets(
      5, 1, std::vector<Triplet>{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}, {3, 0, 1}, {4, 0, 1}});
  spec.coefficient_names = {"Intercept"};
  spec.priors["shape"] = Prior::fixed(1);
  const Fit found = by_likelihood(Model(Design(spec), five_times()));
  check_near(found.summary[0].mean, std::log(13.5 / 3), 1e-5, "the log mean");
  check_near(found.summary[0].sd, std::numbers::inv_sqrt3, 1e-5, "its standard error");

  spec.family = make_family("weibull");
  check_throws<InputError>([&] { return Model(Design(spec), five_times()); },
                           "a plain family refuses bounds");
}

void a_cox_baseline_alone_is_kaplan_and_meiers_curve() {
  ModelSpec spec;
  spec.family = cox_family(five_times());
  spec.fixed = SparseMatrix::zero(5, 0);
  const Model model(Design(spec), five_times());
  const Fit found = by_likelihood(model);
  PredictOptions options;
  options.kind = PredictOptions::Kind::kSurvival;
  options.time = 3.5;
  const Draws draws = make_draws(model, found, {});
  const Prediction curve = predict(model.design(), found, draws, fitted_rows(model), options);
  check_near(curve.summary[0].mean, (3.0 / 4) * (2.0 / 3), 1e-5, "survival to 3.5");
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): that fails the test, as it should
  an_exponential_mean_is_the_time_at_risk_over_the_events();
  a_cox_baseline_alone_is_kaplan_and_meiers_curve();
  return exit_status();
}
