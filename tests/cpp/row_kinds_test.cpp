// Known errors, no noise and strata through the installed interface, against closed forms.

#include <cmath>
#include <vector>

#include "check.h"
#include "filbert/errors.h"
#include "filbert/fit.h"
#include "filbert/predict.h"
#include "filbert/terms.h"

namespace {

using namespace filbert;
using namespace filbert::testing;

ModelSpec one_column(FamilyPointer family, const std::vector<double>& column) {
  std::vector<Triplet> entries;
  entries.reserve(column.size());
  for (int row = 0; const double value : column) entries.push_back({row++, 0, value});
  ModelSpec spec;
  spec.family = std::move(family);
  spec.fixed = SparseMatrix::from_triplets(static_cast<int>(column.size()), 1, entries);
  spec.coefficient_names = {"x"};
  return spec;
}

FitOptions by_likelihood() {
  FitOptions options;
  options.method = Method::kMl;
  return options;
}

void known_errors_give_the_weighted_mean() {
  const Design design(one_column(with_precisions(*make_family("gaussian"), true), {1, 1, 1}));
  const Fit found = fit(Model(design, {{1, 2, 4}, {0.5, 1.5, 2}}), by_likelihood());
  check_near(found.summary[0].mean, 11.5 / 4, 1e-9, "the weighted mean");
  check_near(found.summary[0].sd, 0.5, 1e-9, "its standard error");
}

void an_effect_for_each_row_takes_the_place_of_noise() {
  ModelSpec spec = one_column(make_family("gaussian"), {1, 1, 1, 1});
  spec.terms.push_back({"row", terms::iid(4), SparseMatrix::identity(4)});
  spec.priors["sigma"] = Prior::fixed(0);
  const Fit found = fit(Model(Design(spec), {{1, 2, 4, 5}, {}}), by_likelihood());
  check_near(found.summary[1].mean, std::sqrt(2.5), 1e-3, "the spread of the rows");
}

// The odds ratio of matched pairs is the ratio of the two kinds of discordant pair.
void matched_pairs() {
  ModelSpec spec = one_column(make_family("binomial"), {1, 0, 1, 0, 1, 0, 0, 1, 1, 1});
  spec.strata = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4};
  const Model model(Design(spec), {{1, 0, 1, 0, 1, 0, 1, 0, 1, 0}, {}});
  const Fit found = fit(model, by_likelihood());
  check_near(found.summary[0].mean, std::log(3), 1e-4, "the log odds ratio");
  const Draws draws = make_draws(model, found, by_likelihood());
  check_near(predict(model.design(), found, draws, fitted_rows(model)).summary[0].mean, 0.75, 1e-4,
             "the chance that the exposed one is the case");
  spec.strata[0] = -1;
  check_throws<RowError>([&] { return Design(spec); }, "a stratum below 0");
}

}  // namespace

int main() {
  known_errors_give_the_weighted_mean();
  an_effect_for_each_row_takes_the_place_of_noise();
  matched_pairs();
  return exit_status();
}
