#include "support/special.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "check.h"
#include "support/text.h"
#include "support/vector_math.h"

// The distribution functions are also checked against SciPy, through the families.

namespace filbert::testing {
namespace {

void gamma_functions_match_the_library() {
  for (const double x : {1e-8, 0.3, 1.5, 9.99, 10.0, 1e3, 1e9}) {
    check_near(log_gamma(x), std::lgamma(x), 1e-14 * (1 + std::abs(std::lgamma(x))),
               text("log_gamma ", x));
    const double slope = (std::lgamma(x * (1 + 1e-5)) - std::lgamma(x * (1 - 1e-5))) / (2e-5 * x);
    check_near(digamma(x), slope, 1e-8 * (1 + std::abs(slope)), text("digamma ", x));
  }
}

void quantiles_match_closed_forms_and_invert_their_distributions() {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const double p : {1e-100, 1e-12, 0.025, 0.3, 0.7, 0.975}) {
    check_near(normal_cdf(normal_quantile(p)) / p, 1, 1e-12, text("normal ", p));
    check_near(student_t_quantile(p, 1) * std::tan(std::numbers::pi * p), -1, 1e-10,
               text("Cauchy ", p));
    check_near(student_t_quantile(p, 2) * std::sqrt(2 * p * (1 - p)) / (2 * p - 1), 1, 1e-10,
               text("two df ", p));
    for (const double df : {3.5, 200.0, 1e6, kInfinity}) {
      check_near(student_t_cdf(student_t_quantile(p, df), df) / p, 1, 1e-8, text(df, " df ", p));
    }
  }
}

void vector_functions_are_accurate_and_the_same_at_every_position() {
  using Pair = std::pair<decltype(&vector_exp), double (*)(double)>;
  std::vector<double> x;
  for (int k = -16; k < 3; ++k) x.push_back(1.7 * std::pow(10, k));
  for (const auto& [vector, scalar] :
       {Pair{vector_exp, [](double v) { return std::exp(v); }},
        Pair{vector_log, [](double v) { return std::log(v); }},
        Pair{vector_log1p, [](double v) { return std::log1p(v); }}}) {
    std::vector<double> together(x.size());
    vector(x, together);
    for (std::size_t i = 0; i < x.size(); ++i) {
      double alone = 0;
      vector({&x[i], 1}, {&alone, 1});
      check(alone == together[i], "the same bits alone as among others");
      check_near(alone / scalar(x[i]), 1, 1e-15, text("at ", x[i]));
    }
  }
}

}  // namespace
}  // namespace filbert::testing

int main() {
  using namespace filbert::testing;
  gamma_functions_match_the_library();
  quantiles_match_closed_forms_and_invert_their_distributions();
  vector_functions_are_accurate_and_the_same_at_every_position();
  return exit_status();
}
