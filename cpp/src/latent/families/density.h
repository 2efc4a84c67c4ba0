#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "filbert/family.h"
#include "latent/columns.h"

namespace filbert {

// Between a parameter and its predictor.
double to_link(const Parameter& parameter, double value);
double from_link(const Parameter& parameter, double predictor);

// A positive stand-in for minus a curvature that may have either sign. Where that is slight, the
// slope keeps a Newton step short: one unit of a predictor that has no units of its own.
inline double safe_weight(double slope, double curvature, bool has_units) {
  const double size = std::abs(slope);
  return std::max(
      {std::abs(curvature), has_units ? size * size : size * std::min(size, 1.0), 1e-100});
}

// As many consecutive rows of a block as one Jet holds.
struct JetRows {
  std::size_t first;
  std::size_t end;  // of the block

  template <typename Number>
  [[nodiscard]] std::span<Number> of(std::span<Number> block) const {
    return block.empty() ? block
                         : block.subspan(first, std::min<std::size_t>(Jet::kRows, end - first));
  }

  // It is its own range and iterator.
  [[nodiscard]] JetRows operator*() const { return *this; }
  void operator++() { first += Jet::kRows; }
  bool operator!=(std::size_t limit) const { return first < limit; }
};

struct JetRange {
  std::size_t size;

  [[nodiscard]] JetRows begin() const { return {0, size}; }
  [[nodiscard]] std::size_t end() const { return size; }
};

inline JetRange jet_rows(std::size_t size) { return {size}; }

// A family's log density with its derivatives. Variable 0 is eta, and the next ones are the
// predictors of the parameters in `modelled`. The others have the values in `scalars`, and the one
// of those at `varied`, if any, is the last variable.
class DerivedDensity {
 public:
  DerivedDensity(const Family& family, std::span<const int> modelled,
                 std::span<const double> scalars, int order, int varied = -1);

  [[nodiscard]] Jet at(const Observations& rows, ConstColumns predictors, JetRows some);

 private:
  const Family& family_;
  std::span<const int> modelled_;
  int order_;
  std::vector<Jet> parameters_;
};

}  // namespace filbert
