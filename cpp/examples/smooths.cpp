// A smooth of time and a distributed lag of an exposure, fitted by maximum likelihood.

#include <filbert/fit.h>
#include <filbert/smooths.h>

#include <cmath>

#include "report.h"

int main() {
  namespace terms = filbert::terms;
  constexpr int kDays = 500;
  constexpr int kLags = 6;
  filbert::Random random(1);
  std::vector<double> days;
  std::vector<double> exposure;
  for (int day = 0; day < kDays; ++day) {
    days.push_back(day);
    exposure.push_back(random.normal());
  }

  // The first days have no full history, and serve only as that of later ones.
  const std::vector<double> all = terms::lag_histories({exposure, days, {}}, kLags);
  const auto histories = std::span(all).subspan(std::size_t{kLags} * (kLags + 1));
  const auto fitted_days = std::span(days).subspan(kLags);
  filbert::Response response;
  std::vector<filbert::Triplet> ones;
  for (int day = kLags; day < kDays; ++day) {
    ones.push_back({day - kLags, 0, 1});
    response.values.push_back(std::sin(day / 50.0) + exposure[day] + 0.5 * exposure[day - 1] +
                              0.3 * random.normal());
  }

  filbert::ModelSpec spec;
  spec.family = filbert::make_family("gaussian");
  spec.fixed = filbert::SparseMatrix::from_triplets(kDays - kLags, 1, ones);
  spec.coefficient_names = {"Intercept"};
  const terms::Spline spline = terms::Spline::for_values(fitted_days, {});
  spec.terms.push_back(
      {"s(day)", terms::smooth({{"day", spline, fitted_days}}), spline.design(fitted_days)});
  spec.terms.push_back({"exposure", terms::linear_lagged({kLags, terms::lag_spline(kLags), kLags}),
                        terms::linear_lagged_design(histories, kLags, 0)});
  const filbert::Model model(filbert::Design(spec), response);

  filbert::FitOptions options;
  options.method = filbert::Method::kMl;
  const filbert::Fit fit = filbert::fit(model, options);
  for (int lag = 0; const auto& effect : filbert::summarise_effects(model.design(), fit, 1))
    std::cout << "lag " << lag++ << ": " << effect.mean << '\n';
  return report(fit);
}
