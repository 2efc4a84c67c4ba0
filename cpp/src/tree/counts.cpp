#include "tree/counts.h"

#include <cmath>
#include <vector>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert::tree {
namespace {

// Sums of whole numbers are exact far beyond this.
constexpr double kMostCases = 1e15;
// Where so many zeros are expected, the chance of none is below one in 20,000.
constexpr double kZerosThatCannotAllBeAbsent = 10;

}  // namespace

void check_counts(std::span<const double> counts, std::int64_t members) {
  if (std::ssize(counts) != members) {
    throw InputError(text("`counts` has ", counts.size(), " numbers, but the sets have ", members,
                          " members, with the first of each."));
  }
  std::vector<std::int64_t> broken;
  double total = 0;
  for (std::int64_t i = 0; i < members; ++i) {
    if (!(counts[i] >= 0 && counts[i] == std::floor(counts[i]))) broken.push_back(i);
    total += counts[i];
  }
  if (!broken.empty()) {
    throw InputError(text("Counts must be whole numbers from 0 up, but those at positions ",
                          listed(broken), " (counting from 0) are not."));
  }
  if (total > kMostCases) {
    throw InputError(text("The counts add up to ", total, ", but a tree model takes at most ",
                          kMostCases, " cases. Look for codes that stand for missing values."));
  }
}

std::optional<Finding> find_missing_zeros(std::span<const Tile> tiles) {
  double expected = 0;  // without effects, which could only add to them
  for (const Tile& tile : tiles) {
    const int members = tile.others + 1;
    for (int set = 0; set < tile.sets; ++set) {
      for (int member = 0; member < members; ++member) {
        if (tile.counts(member, set) == 0) return {};
      }
      expected += members * std::pow(1 - 1.0 / members, tile.totals()[set]);
    }
  }
  if (expected < kZerosThatCannotAllBeAbsent) return {};
  return Finding{text("No count is 0, though the strata's totals would leave about ",
                      std::llround(expected), " rows without a case. If such rows were left out, ",
                      "the effects are biased towards none: add them, with a count of 0.")};
}

}  // namespace filbert::tree
