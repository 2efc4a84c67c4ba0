#include "tree/overdispersion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "support/text.h"
#include "support/vector_math.h"

namespace filbert::tree {
namespace {

// Ratios of variance at which a 95% interval covers 93% of the time, and 89%.
constexpr double kNotableDispersion = 1.2;
constexpr double kSeriousDispersion = 1.5;
// Pearson's statistic is skewed, so chance must be ruled out by a wide margin.
constexpr double kStandardErrorsOfDispersion = 5;

// The sets' Pearson statistics, each weighted by its cases, as its share in the estimates is.
struct Pearson {
  double statistic = 0;
  double mean = 0;  // under the model, like the next
  double variance = 0;

  // `odds` has a row for each member.
  void add_set(const Tile& tile, const Block& odds, int set) {
    constexpr double kLeastOdds = 1e-100;
    double total = 0;
    double inverses = 0;
    double squares = 0;
    for (int member = 0; member < odds.rows; ++member) {
      const double inverse = 1 / std::max(odds(member, set), kLeastOdds);
      total += odds(member, set);
      inverses += inverse;
      squares += inverse * tile.counts(member, set) * tile.counts(member, set);
    }
    const double cases = tile.totals()[set];
    const double n = odds.rows;
    statistic += total * squares - cases * cases;
    mean += cases * (n - 1);
    variance += cases * (2 * (n - 1) * (cases - 1) + total * inverses - n * n);
  }
};

// By member, over those of the likeliest.
OwnedBlock odds_of_members(const Tile& tile, const Block& coefficients) {
  OwnedBlock odds(tile.others + 1, tile.values.columns);
  std::array<double, Tile::kMostSets> lowest{};
  for (int j = 0; j < tile.others; ++j) {
    multiply(odds.band(j + 1, 1), coefficients, tile.other(j));
    for (int set = 0; set < tile.sets; ++set) lowest[set] = std::min(lowest[set], odds(j + 1, set));
  }
  for (int member = 0; member < odds.rows; ++member) {
    const std::span<double> row(odds.row(member), tile.sets);
    for (int set = 0; set < tile.sets; ++set) row[set] = lowest[set] - row[set];
    vector_exp(row, row);
  }
  return odds;
}

}  // namespace

std::optional<Finding> find_overdispersion(const Problem& problem, const Coefficients& at,
                                           const Job& job) {
  if (!problem.rows.has_counts()) return {};
  const OwnedBlock coefficients(1, problem.shape.columns());
  Pearson sums;
  for (const Tile& tile : problem.rows.tiles()) {
    job.progress.advance(0);
    for (int k = 0; k < coefficients.columns; ++k) {
      coefficients(0, k) = at.mean[tile.node](0, k) / problem.rows.scale()[k];
    }
    const OwnedBlock odds = odds_of_members(tile, coefficients);
    for (int set = 0; set < tile.sets; ++set) sums.add_set(tile, odds, set);
  }
  const double ratio = sums.statistic / sums.mean;
  const double by_chance = kStandardErrorsOfDispersion * std::sqrt(std::abs(sums.variance));
  if (ratio < kNotableDispersion || sums.statistic - sums.mean < by_chance) return {};
  const auto rounded = [](double value) { return std::round(10 * value) / 10; };
  return Finding{
      text("The counts vary ", rounded(ratio), " times as much within strata as Poisson ",
           "counts do, so intervals should be about ", rounded(std::sqrt(ratio)),
           " times as wide, and some groups may be due to chance. Use shorter strata, ",
           "or add covariates such as holidays and epidemics."),
      ratio >= kSeriousDispersion};
}

}  // namespace filbert::tree
