#include "filbert/family.h"

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "check.h"

namespace {

using filbert::Derivatives;
using filbert::testing::check;
using filbert::testing::check_near;

// The default, on a built-in family, against the derivatives that the family has of its own.
void default_slopes_match(const char* name, const std::vector<double>& parameters) {
  constexpr int kRows = 3;
  const filbert::FamilyPointer family = filbert::make_family(name);
  const std::array<double, kRows> response{1, 2, 7};
  const std::array<double, kRows> trials{1, 1, 1};
  const std::array<double, kRows> eta{-0.5, 0.3, 1.2};
  for (int which = 0; which < std::ssize(parameters); ++which) {
    std::array<std::array<double, kRows>, 3> want{};
    std::array<std::array<double, kRows>, 3> got{};
    for (auto& part : got) part.fill(std::numeric_limits<double>::quiet_NaN());
    family->kernel_slopes({response, trials}, eta, parameters, which,
                          Derivatives{want[0], want[1], want[2], {}});
    family->Family::kernel_slopes({response, trials}, eta, parameters, which,
                                  Derivatives{got[0], got[1], got[2], {}});
    for (int k = 0; k < 3; ++k) {
      for (int i = 0; i < kRows; ++i) {
        check_near(got[k][i], want[k][i], 1e-7 * (1 + std::abs(want[k][i])), name);
      }
    }
  }
}

void only_rounding_is_rounded() {
  std::vector<double> whole{0.28 * 25, 0.57 * 100, 0.3 - 0.1 - 0.2, double{0.1F} * 30};
  filbert::round_counts(whole);
  check(whole == std::vector<double>{7, 57, 0, 3} && !std::signbit(whole[2]), "rounding goes");
  const std::vector<double> meant{7.0001, 1e-8, -1, 1e9 + 0.5};
  std::vector<double> kept = meant;
  filbert::round_counts(kept);
  check(kept == meant, "fractions stay");
}

}  // namespace

int main() {
  default_slopes_match("gaussian", {0.7});
  default_slopes_match("gaussian", {1e-7});
  default_slopes_match("student_t", {0.7, 5});
  default_slopes_match("negative_binomial", {3});
  default_slopes_match("tweedie", {2, 1.99});
  only_rounding_is_rounded();
  return filbert::testing::exit_status();
}
