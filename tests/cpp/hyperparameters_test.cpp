#include "latent/priors/hyperparameters.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "check.h"
#include "filbert/errors.h"
#include "filbert/random.h"
#include "support/text.h"

namespace filbert::testing {
namespace {

using Values = std::vector<double>;
using Boundary = Parameter::Boundary;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Parameter sd(const char* name) {
  return {.name = name, .prior = Prior::exponential(1), .boundary = Boundary::kLower};
}

Parameter between(const char* name, double lower, double upper, Prior prior = Prior::beta(1, 1)) {
  return {.name = name, .lower = lower, .upper = upper, .initial = 0.5, .prior = std::move(prior)};
}

void add_correlations(std::vector<Parameter>& declared, const char* term, int size, double eta) {
  for (int k = 0; k < size * (size - 1) / 2; ++k) {
    declared.push_back({.name = text(term, ".cor(", k, ")"),
                        .lower = -1,
                        .upper = 1,
                        .initial = 0,
                        .prior = Prior::lkj(eta),
                        .correlation_size = size});
  }
}

Values values_at(const Hyperparameters& map, const Values& theta) {
  Values values(map.all().size());
  check(map.constrain(theta, values), "theta is inside");
  return values;
}

void every_prior_integrates_to_one_within_any_bounds() {
  const std::vector priors{Prior::normal(0.3, 2),       Prior::half_normal(2),
                           Prior::half_student_t(3, 2), Prior::exponential(2),
                           Prior::gamma(2, 3),          Prior::log_normal(0, 1),
                           Prior::pc_range(0.2, 0.1)};
  for (const auto& [lower, upper] : {std::pair{0.0, kInfinity},
                                     {1.0, kInfinity},
                                     {0.0, 1.0},
                                     {-1.0, 1.0},
                                     {-kInfinity, 2.0},
                                     {-kInfinity, kInfinity}}) {
    for (const Prior& prior : priors) {
      const Hyperparameters map({between("x", lower, upper, prior)}, {});
      double mass = 0;
      for (int k = -3000; k <= 3000; ++k)
        mass += 0.01 * std::exp(map.log_prior(Values{0.01 * k}, {}));
      check_near(mass, 1, 1e-9,
                 text("prior ", static_cast<int>(prior.kind), " from ", lower, " to ", upper));
    }
  }
}

void a_rescaled_prior_is_the_same_in_new_units() {
  for (const Prior& prior : {Prior::normal(0.3, 2), Prior::half_normal(2),
                             Prior::half_student_t(3, 2), Prior::exponential(2), Prior::gamma(2, 3),
                             Prior::log_normal(0, 1), Prior::pc_range(0.2, 0.1)}) {
    check_near(50 * rescaled(prior, 50).density(35, 0, kInfinity), prior.density(0.7, 0, kInfinity),
               1e-12, "rescaled density");
  }
}

void gradients_match_differences_through_ties_and_correlations() {
  std::vector declared{sd("a"),
                       sd("b"),
                       sd("c"),
                       sd("d"),
                       between("rho", -1, 1, Prior::beta(2, 3)),
                       between("mix", 0, 1, Prior::normal(0.2, 0.5)),
                       between("top", -kInfinity, 3, Prior::normal(0, 1)),
                       between("t", 0, kInfinity, Prior::half_student_t(3, 2)),
                       between("h", 0, kInfinity, Prior::half_normal(2)),
                       between("g", 0, kInfinity, Prior::gamma(2, 3)),
                       between("l", 0, kInfinity, Prior::log_normal(1, 2)),
                       between("r", 0, kInfinity, Prior::pc_range(2, 0.1))};
  add_correlations(declared, "u", 4, 2);
  add_correlations(declared, "v", 4, 1);
  const Hyperparameters map(declared, {{"a", Prior::tied("b")},
                                       {"b", Prior::tied("c")},
                                       {"d", Prior::fixed(2)},
                                       {"u.cor", Prior::tied("v.cor")}});
  check(map.size() == 15, "fixed and tied parameters are not free");
  Random random(1);
  Values theta(map.size()), adjoint(declared.size()), gradient(map.size());
  random.fill_normal(theta);
  random.fill_normal(adjoint);
  const Values values = values_at(map, theta);
  check(values[0] == values[2] && values[3] == 2 && values[17] == values[23],
        "ties and fixed values");

  Values free_values;
  for (const int index : map.free()) free_values.push_back(values[index]);
  const Values back = map.unconstrain(free_values);
  map.log_prior(theta, gradient);
  map.pullback(theta, adjoint, gradient);
  for (int k = 0; k < map.size(); ++k) {
    const auto objective = [&](double step) {
      Values moved = theta;
      moved[k] += step;
      double sum = map.log_prior(moved, {});
      for (std::size_t i = 0; const double value : values_at(map, moved))
        sum += adjoint[i++] * value;
      return sum;
    };
    check_near(gradient[k], (objective(1e-5) - objective(-1e-5)) / 2e-5, 1e-7, text("slope ", k));
    check_near(back[k], theta[k], 1e-12, "unconstrain inverts constrain");
  }
}

// LKJ(eta) is proportional to det^(eta - 1). For 3 by 3 and eta 2 the integral is 3 pi^2 / 16.
void three_correlations_have_the_lkj_density() {
  std::vector<Parameter> declared;
  add_correlations(declared, "g", 3, 2);
  const Hyperparameters map(declared, {});
  const Values theta{0.7, -1.1, 0.4};
  const Values r = values_at(map, theta);
  double jacobian = 1;  // it is triangular
  for (int k = 0; k < 3; ++k) {
    Values unit(3), row(3);
    unit[k] = 1;
    map.pullback(theta, unit, row);
    jacobian *= row[k];
  }
  const double determinant = 1 + 2 * r[0] * r[1] * r[2] - r[0] * r[0] - r[1] * r[1] - r[2] * r[2];
  const double volume = 3 * std::numbers::pi * std::numbers::pi / 16;
  check_near(std::exp(map.log_prior(theta, {})), determinant / volume * jacobian, 1e-12, "LKJ");
  check_throws<InputError>([&] { return map.unconstrain(Values{0.9, 0.9, -0.9}); }, "indefinite");
}

void a_value_fixed_on_a_sensible_bound_moves_just_inside() {
  Parameter mix = between("mix", 0, 1);
  mix.boundary = Boundary::kBoth;
  const Values values =
      values_at({{sd("sd"), mix}, {{"sd", Prior::fixed(0)}, {"mix", Prior::fixed(1)}}}, {});
  check(values[0] > 0 && values[0] < 1e-7 && values[1] < 1 && values[1] > 1 - 1e-7, "just inside");
}

void unsuitable_priors_are_refused() {
  std::vector declared{sd("a"), sd("b"), between("rho", -1, 1)};
  add_correlations(declared, "g", 3, 1);
  const std::vector<std::map<std::string, Prior>> cases{
      {{"a", Prior::fixed(-1)}},
      {{"rho", Prior::fixed(1)}},
      {{"g.cor", Prior::fixed(-0.6)}},
      {{"a", Prior::tied("a")}},
      {{"a", Prior::tied("b")}, {"b", Prior::tied("a")}},
      {{"a", Prior::tied("rho")}},
      {{"a", Prior::tied("nothing")}},
      {{"g.cor", Prior::tied("rho")}},
      {{"a", Prior::beta(1, 1)}},
      {{"a", Prior::lkj(1)}},
      {{"a", Prior::normal(-50, 1)}},
      {{"g.cor", Prior::normal(0, 1)}}};
  for (int k = 0; const auto& overrides : cases) {
    check_throws<InputError>([&] { return Hyperparameters(declared, overrides); },
                             text("case ", k++));
  }
  check_throws<InputError>([] { return Prior::gamma(1, 0); }, "a rate of 0");
  check_throws<InputError>([] { return Prior::pc_sd(1, 1); }, "a tail of 1");
}

}  // namespace
}  // namespace filbert::testing

int main() {
  using namespace filbert::testing;
  every_prior_integrates_to_one_within_any_bounds();
  a_rescaled_prior_is_the_same_in_new_units();
  gradients_match_differences_through_ties_and_correlations();
  three_correlations_have_the_lkj_density();
  a_value_fixed_on_a_sensible_bound_moves_just_inside();
  unsuitable_priors_are_refused();
  return exit_status();
}
