#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "filbert/model.h"

namespace filbert {

inline constexpr double kOpenEnd = std::numeric_limits<double>::infinity();

// One part's share of a response, with what is left empty there filled in.
struct ResponseRows {
  const Response& all;
  int first;
  int count;

  [[nodiscard]] double value(int row) const { return all.values[first + row]; }
  [[nodiscard]] double trials(int row) const { return or_else(all.trials, row, 1); }
  [[nodiscard]] double upper(int row) const { return or_else(all.upper, row, value(row)); }
  [[nodiscard]] double entry(int row) const { return or_else(all.entry, row, -kOpenEnd); }

  // Throws RowError if `is_bad` holds for any row that has a response.
  template <typename Predicate>
  void refuse(const char* problem, const Predicate& is_bad) const {
    std::vector<int> bad;
    for (int row = 0; row < count; ++row) {
      if (!std::isnan(value(row)) && is_bad(row)) bad.push_back(first + row);
    }
    refuse_rows(problem, bad);
  }

 private:
  static void refuse_rows(const char* problem, const std::vector<int>& rows);
  [[nodiscard]] double or_else(const std::vector<double>& values, int row, double usual) const {
    return values.empty() ? usual : values[first + row];
  }
};

// The columns of Observations. A value stays NaN where the response is missing.
struct BoundedRows {
  std::vector<double> values;
  std::vector<double> trials;
  std::vector<Bounds> bounds;
};

// A family that reads Response::upper and Response::entry.
class BoundedFamily {
 public:
  virtual ~BoundedFamily() = default;
  // Throws RowError for bounds that are impossible.
  [[nodiscard]] virtual BoundedRows read(const ResponseRows& rows) const = 0;
};

// Null for any other family.
inline const BoundedFamily* with_bounds(const Family& family) {
  return dynamic_cast<const BoundedFamily*>(&family);
}

// What every family asks of the order of a row's entry and ends.
void check_order(const ResponseRows& rows);

}  // namespace filbert
