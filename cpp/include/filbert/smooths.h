#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "filbert/term.h"

// Penalised splines, their tensor products and distributed lags. Every function throws InputError
// for arguments that it cannot use.

namespace filbert::terms {

// Cubic splines along one covariate, with a coefficient for each knot. A term's effects are the
// spline's values at points(), from which design() interpolates any other value exactly.
class Spline {
 public:
  // Beyond its increasing knots a spline is straight. A cyclic one repeats instead, and its last
  // knot is the first one of the next cycle.
  explicit Spline(std::vector<double> knots, bool cyclic = false);

  struct Options {
    int size = 0;        // the number of coefficients; 0 chooses it from the number of values
    double period = 0;   // above 0 for a cyclic spline
    int dimensions = 1;  // of the smooth that it is for, which lowers the size that is chosen
  };
  // Puts knots at some of the distinct values, of which there must be three, and more closely where
  // those are dense. There are fewer than `size` if the values cannot use so many.
  static Spline for_values(std::span<const double> values, const Options& options);

  [[nodiscard]] const std::vector<double>& knots() const { return knots_; }
  [[nodiscard]] bool cyclic() const { return cyclic_; }
  [[nodiscard]] double period() const { return cyclic_ ? knots_.back() - knots_.front() : 0; }
  [[nodiscard]] int size() const { return static_cast<int>(knots_.size()) - (cyclic_ ? 1 : 0); }
  // The knots, and the thirds between them.
  [[nodiscard]] std::vector<double> points() const;
  // The values by the points.
  [[nodiscard]] SparseMatrix design(std::span<const double> values) const;

 private:
  std::vector<double> knots_;
  bool cyclic_;
};

struct SmoothAxis {
  std::string name;
  Spline spline;
  std::span<const double> values;  // the smooth sums to zero over the distinct ones
};

// A smooth function of one to four covariates, with a penalty on its second derivative along each.
// Its design is the row_kronecker of the splines' designs, so the last axis varies fastest.
//
// What the penalties leave free are its lines: "slope" for one axis, and otherwise "<x>.slope" and
// products such as "<x>:<z>.slope". Parameters: "sd", or "<x>.sd" for each of several axes.
// With `interaction_only` it sums to zero along every axis, and so holds no smooth of fewer.
TermPointer smooth(const std::vector<SmoothAxis>& axes, bool interaction_only = false);

// Which copies of a smooth get the line "average[<label>]", for the level that they do not hold.
enum class Averages : std::uint8_t { kNone, kAllButFirst, kAll };

// A copy of a smooth for each label, with parameters of its own, such as "sd[<label>]". Its design
// is row_kronecker(level_design(...), the smooth's).
TermPointer for_each_level(const TermPointer& smooth, const std::vector<std::string>& labels,
                           Averages averages = Averages::kAllButFirst);

// The values of an exposure. Rows may come in any order, and may repeat each other.
struct Exposures {
  std::span<const double> values;
  std::span<const double> times;  // counted in lags
  std::span<const int> series;    // empty if there is only one
};

// For each row, the values of its series at lags 0 to `lags`, or NaN where there is none. A time
// that `rows` lack is looked for in `earlier`. Throws RowError if a series has two values at once.
std::vector<double> lag_histories(const Exposures& rows, int lags, const Exposures& earlier = {});

// A distributed lag: sum(f(x[t - lag], lag)) over lags 0 to `lags`, where f is smooth in the value
// and in log(1 + lag). At each lag f sums to zero over the value's axis.
struct LagSpec {
  int lags = 0;
  Spline lag_spline;  // as from lag_spline()
  int left_out = 0;   // the rows whose history is incomplete, for fits to report
};
Spline lag_spline(int lags, int size = 0);

// effect = point * (lags + 1) + lag. Parameters: "value.sd", "lag.sd".
TermPointer lagged(const LagSpec& spec, const Spline& spline, std::span<const double> values);
// The design for complete histories. A NaN in one leaves that lag out of the sum.
SparseMatrix lagged_design(std::span<const double> histories, int lags, const Spline& spline);

// The same with f = effect[lag] * (x - origin). Parameter: sd.
TermPointer linear_lagged(const LagSpec& spec);
SparseMatrix linear_lagged_design(std::span<const double> histories, int lags, double origin);

}  // namespace filbert::terms
