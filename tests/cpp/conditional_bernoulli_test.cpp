#include "support/conditional_bernoulli.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "check.h"

namespace {

using namespace filbert;
using namespace filbert::testing;

std::vector<double> scattered_log_odds(int rows, double spread) {
  std::vector<double> values(rows);
  for (int j = 0; j < rows; ++j) values[j] = 2 + spread * std::sin(1.0 + j * j);
  return values;
}

double log_choose(int n, int k) {
  double sum = 0;
  for (int i = 0; i < k; ++i) sum += std::log((n - i) / (i + 1.0));
  return sum;
}

void it_agrees_with_a_list_of_all_subsets(int cases) {
  constexpr int kRows = 7;
  const std::vector<double> log_odds = scattered_log_odds(kRows, 3);
  double total = 0;
  std::vector<double> both(std::size_t{kRows} * kRows);
  for (unsigned subset = 0; subset < 1U << kRows; ++subset) {
    if (std::popcount(subset) != cases) continue;
    const auto has = [subset](int j) { return (subset >> j) & 1U; };
    double odds = 1;
    for (int j = 0; j < kRows; ++j) odds *= std::exp(has(j) * log_odds[j]);
    total += odds;
    for (int i = 0; i < kRows * kRows; ++i) both[i] += odds * has(i / kRows) * has(i % kRows);
  }
  ConditionalBernoulli<> stratum;
  stratum.set(log_odds, cases);
  std::vector<double> covariance(both.size());
  stratum.covariance(covariance);
  check_near(stratum.log_normaliser()[0], std::log(total), 1e-13, "the normaliser");
  const auto inclusion = [&](int j) { return both[j * kRows + j] / total; };
  for (int j = 0; j < kRows; ++j) {
    check_near(stratum.inclusion()[j], inclusion(j), 1e-14, "an inclusion");
    check_near(stratum.exclusion()[j], 1 - inclusion(j), 1e-14, "an exclusion");
    for (int i = 0; i < kRows; ++i) {
      check_near(covariance[j * kRows + i],
                 both[j * kRows + i] / total - inclusion(j) * inclusion(i), 1e-14, "a covariance");
    }
  }
}

void equal_odds_in_thousands_of_rows_give_the_binomial_coefficient(int cases) {
  constexpr int kRows = 3000;
  ConditionalBernoulli<> stratum;
  stratum.set(std::vector<double>(kRows, 40), cases);
  check_near(stratum.log_normaliser()[0], 40.0 * cases + log_choose(kRows, cases), 1e-8,
             "the normaliser of equal odds");
  check_near(stratum.inclusion()[17], 1.0 * cases / kRows, 1e-12, "their inclusion");
}

void odds_beyond_the_range_of_a_double_keep_their_total() {
  ConditionalBernoulli<> stratum;
  stratum.set(scattered_log_odds(800, 2000), 300);
  const auto inclusion = stratum.inclusion();
  check_near(std::accumulate(inclusion.begin(), inclusion.end(), 0.0), 300, 1e-10, "the total");
}

void a_nearly_certain_row_keeps_its_digits() {
  ConditionalBernoulli<> stratum;
  stratum.set(std::vector<double>{100, 100, 0, 0, 0}, 2);
  std::vector<double> covariance(25);
  stratum.covariance(covariance);
  check_near(stratum.exclusion()[0] / std::exp(-100), 3, 1e-12, "a tiny exclusion");
  check_near(covariance[2] / std::exp(-100), -1, 1e-12, "a tiny covariance");
}

void strata_side_by_side_equal_strata_alone() {
  constexpr int kRows = 90;
  const std::vector<double> log_odds = scattered_log_odds(4 * kRows, 2);
  ConditionalBernoulli<4> four;
  four.set(log_odds, 5);
  for (int lane = 0; lane < 4; ++lane) {
    std::vector<double> own(kRows);
    for (int j = 0; j < kRows; ++j) own[j] = log_odds[4 * j + lane];
    ConditionalBernoulli<> one;
    one.set(own, 5);
    check_near(four.log_normaliser()[lane], one.log_normaliser()[0], 1e-12, "a lane's normaliser");
    check_near(four.inclusion()[4 + lane], one.inclusion()[1], 1e-14, "a lane's inclusion");
  }
}

}  // namespace

int main() {
  for (int cases = 0; cases <= 7; ++cases) it_agrees_with_a_list_of_all_subsets(cases);
  for (const int cases : {1, 40, 1500, 2990}) {
    equal_odds_in_thousands_of_rows_give_the_binomial_coefficient(cases);
  }
  odds_beyond_the_range_of_a_double_keep_their_total();
  a_nearly_certain_row_keeps_its_digits();
  strata_side_by_side_equal_strata_alone();
  return exit_status();
}
