#include "filbert/summary.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "check.h"
#include "filbert/errors.h"

namespace {

using filbert::summarise_chains;
using filbert::summarise_draws;
using filbert::Summary;
using filbert::testing::check;
using filbert::testing::check_near;

// Autoregressive chains that any language can reproduce.
struct Series {
  int chains;
  int length;
  double memory;
  double shift;  // of each chain from the one before
  double grain;  // if not 0, values are rounded down to multiples of it, which makes ties

  [[nodiscard]] std::vector<double> draws() const {
    std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
    std::vector<double> values;
    for (int chain = 0; chain < chains; ++chain) {
      double x = 0;
      for (int i = 0; i < length; ++i) {
        x = memory * x + (static_cast<double>(random()) / 2147483647 - 0.5);
        const double value = x + shift * chain;
        values.push_back(grain == 0 ? value : std::floor(value / grain));
      }
    }
    return values;
  }
};

// The expected values are those of NumPy 2.4 and ArviZ 0.23.
void matches_numpy_and_arviz() {
  const std::vector<std::pair<Series, std::array<double, 8>>> cases = {
      {{4, 1000, 0, 0, 0},
       {0.00577750243073, 0.289841203485, -0.475786138897, 0.0126594163071, 0.472065290132,
        4188.10728847, 4097.56180288, 1.00065129432}},
      {{4, 1000, 0.9, 0, 0},
       {0.0613141027123, 0.646479156998, -1.15341726726, 0.0567856861908, 1.38892167294,
        213.632874117, 439.637805684, 1.03272264711}},
      {{3, 501, -0.6, 0, 0},
       {-7.97801698209e-05, 0.372296950832, -0.694424100704, 0.00874935660187, 0.66828132043,
        4764.13688858, 1277.87116471, 1.00019441689}},
      {{4, 3000, 0.5, 0.4, 0},
       {0.600623502635, 0.555772672607, -0.436062541642, 0.601583314213, 1.64753706257,
        6.21426811857, 30.6567330585, 1.70050796188}},
      {{2, 200, 0.7, 0, 0.25},
       {-0.5425, 1.64619824799, -4, -1, 3, 61.8734070205, 121.771236107, 1.00661153768}},
      {{2, 5, 0, 0, 0},
       {-0.0344932887398, 0.335877425629, -0.480850278542, -0.0435078938229, 0.450778206368,
        7.22471989594, 7.22471989594, 2.31801091733}},
  };
  for (const auto& [series, expected] : cases) {
    const Summary got = summarise_chains(series.draws(), series.chains);
    const std::array values = {got.mean,  got.sd,       got.lower,    got.median,
                               got.upper, got.ess_bulk, got.ess_tail, got.r_hat};
    for (std::size_t i = 0; i < values.size(); ++i) {
      check_near(values[i], expected[i], 1e-9 * (1 + std::abs(expected[i])), "a summary");
    }
  }
}

void finds_the_median_of_any_number_of_draws() {
  for (int count = 1; count < 200; ++count) {
    std::vector<double> draws = Series{1, count, 0.5, 0, count % 3 == 0 ? 0.3 : 0}.draws();
    const double median = summarise_draws(draws).median;
    std::ranges::sort(draws);
    check_near(median, (draws[(count - 1) / 2] + draws[count / 2]) / 2, 1e-15, "the median");
  }
}

void gives_the_same_bits_at_any_address() {
  const std::vector<double> draws = Series{4, 101, 0.5, 0, 0}.draws();
  const Summary first = summarise_chains(draws, 4);
  for (std::size_t offset = 0; offset < 4; ++offset) {
    std::vector<double> moved(offset);
    moved.insert(moved.end(), draws.begin(), draws.end());
    const Summary again = summarise_draws(std::span(moved).subspan(offset));
    check(again.mean == first.mean && again.sd == first.sd, "the address changes nothing");
  }
}

void says_nothing_where_nothing_is_known() {
  check(std::isnan(summarise_draws({}).mean), "no draws have no mean");
  std::vector<double> draws(400, 2.0);
  const Summary constant = summarise_chains(draws, 4);
  check(constant.sd == 0 && constant.upper == 2 && std::isnan(constant.r_hat), "constant draws");
  draws[7] = std::nan("");
  check(std::isnan(summarise_chains(draws, 4).median), "a missing draw spoils the summary");
  filbert::testing::check_throws<filbert::InputError>([&] { summarise_chains(draws, 3); },
                                                      "chains must have one length");
}

}  // namespace

int main() {
  matches_numpy_and_arviz();
  finds_the_median_of_any_number_of_draws();
  gives_the_same_bits_at_any_address();
  says_nothing_where_nothing_is_known();
  return filbert::testing::exit_status();
}
