#include "tree/column_findings.h"

#include <cmath>
#include <cstdint>

#include "support/text.h"
#include "tree/rows.h"

namespace filbert::tree {
namespace {

// The share of a column's values above `floor` in size that pass a test.
template <typename Test>
double share_of_values(const Rows& rows, int column, double floor, const Test& test) {
  std::int64_t present = 0;
  std::int64_t passing = 0;
  for (const Tile& tile : rows.tiles()) {
    for (int j = 0; j < tile.others; ++j) {
      for (const double value : std::span(tile.other(j).row(column), tile.sets)) {
        const bool counts = std::abs(value) > floor;
        present += counts ? 1 : 0;
        passing += counts && test(std::abs(value)) ? 1 : 0;
      }
    }
  }
  return static_cast<double>(passing) / static_cast<double>(present);
}

// Two roundings of one number differ by a few units in their last place: by a small whole number
// times a tiny power of two. Measurements in small units use far more bits.
bool is_rounding_error(const Rows& rows, int column, double root_mean_square) {
  constexpr double kLargestError = 0x1p-10;  // coarser steps are halves, quarters and the like
  constexpr int kMostBits = 4;
  constexpr double kLeastShare = 0.75;
  const auto has_few_bits = [](double value) {
    int exponent = 0;
    const double leading = std::ldexp(std::frexp(value, &exponent), kMostBits);
    return value < kLargestError && leading == std::floor(leading);
  };
  return root_mean_square < kLargestError &&
         share_of_values(rows, column, 0, has_few_bits) > kLeastShare;
}

// Whether nine in ten of the values that are not zero are tiny beside the root mean square.
bool has_outliers(const Rows& rows, int column, double root_mean_square) {
  constexpr double kLeastShare = 0.9;
  const double rounding = 1e-12 * root_mean_square;
  const auto is_tiny = [tiny = root_mean_square / 20](double value) { return value <= tiny; };
  return share_of_values(rows, column, rounding, is_tiny) > kLeastShare;
}

}  // namespace

std::optional<Finding> inspect_column(const Rows& rows, int column, double root_mean_square) {
  const std::string& name = rows.names()[column];
  if (is_rounding_error(rows, column, root_mean_square)) return varies_only_by_rounding(name);
  if (!has_outliers(rows, column, root_mean_square)) return {};
  return Finding{text("A few values of column '", name, "' dwarf the rest, so its effect rests ",
                      "on them alone. Look for codes that stand for missing values, or transform ",
                      "the column.")};
}

Finding varies_only_by_rounding(const std::string& name) {
  return {text("Column '", name, "' varies only by rounding, so the data say nothing about its ",
               "effect. Leave it out.")};
}

std::string quoted_names(std::span<const std::string> names, std::span<const int> columns,
                         const char* separator) {
  constexpr int kMostNames = 12;
  std::string result;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (i == kMostNames) return text(result, " and ", columns.size() - kMostNames, " more");
    result += text(i == 0 ? "" : separator, "'", names[columns[i]], "'");
  }
  return result;
}

}  // namespace filbert::tree
