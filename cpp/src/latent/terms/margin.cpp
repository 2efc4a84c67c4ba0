#include "latent/terms/margin.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "filbert/errors.h"
#include "latent/terms/intrinsic.h"
#include "latent/terms/matrices.h"
#include "latent/terms/times.h"
#include "sparse/operations.h"
#include "support/dense.h"
#include "support/text.h"

// Column j + 1 of the unfolded matrices is the cubic B-spline that is centred on knot j, from
// j = -1 to one past the last knot. A spline's second derivative is linear between knots, and at
// each is a divided difference of three coefficients. So its integrated square is banded.

namespace filbert::terms {
namespace {

// Across a gap in the data, the slope may change only as much as over this many median intervals.
// A far outlier then decides neither the meaning of sd nor the conditioning.
constexpr double kLongestBend = 30;
// The penalty also has the squared change in the second derivative over each interval, times the
// interval and this. It damps the wiggles that the knots can barely resolve, so that a generous
// basis is as accurate as one of just the right size.
constexpr double kRollOff = 1;
// A product's edges have data on one side only. So in the mean square that weighs the other
// margins' penalties, each end counts as this share of the whole axis more.
constexpr double kEndMass = 1.0 / 3;
// A lognormal covariate gets there when its logarithm has an sd of 2 to 2.5.
constexpr double kMostSpanInMiddleHalves = 300;
// Times of one phase differ by rounding, up to this share of a period.
constexpr double kSamePhase = 1e-9;
// As for a walk: the change of slope, over one interval, at which a search starts.
constexpr double kRoughInnovation = 0.5;

// The B-splines of a spline, on its knots mapped to run from 0 to 1.
class UnitSplines {
 public:
  explicit UnitSplines(const Spline& spline)
      : cyclic_(spline.cyclic()), intervals_(static_cast<int>(spline.knots().size()) - 1) {
    const std::vector<double>& given = spline.knots();
    for (const double knot : given)
      knots_.push_back((knot - given.front()) / (given.back() - given.front()));
  }

  [[nodiscard]] double median_interval() const { return median_of(gaps_between(knots_)); }
  [[nodiscard]] std::vector<double> points() const { return Spline(knots_).points(); }

  // The values at the points.
  [[nodiscard]] SparseMatrix values() const {
    std::vector<Triplet> entries;
    for (int point = 0; const double place : points()) {
      const int left = std::min(point / 3, intervals_ - 1);
      for (int column = left; const double value : at(left, place)) {
        if (value != 0) entries.push_back({point, column, value});
        ++column;
      }
      ++point;
    }
    return folded(3 * intervals_ + 1, entries);
  }

  [[nodiscard]] SparseMatrix penalty() const {
    const double longest = kLongestBend * median_interval();
    std::vector<Triplet> bends;
    // The ends of a spline that is not cyclic do not bend.
    for (int j = cyclic_ ? 0 : 1; j <= intervals_ - (cyclic_ ? 0 : 1); ++j) {
      const double reach = (knot(j + 1) - knot(j - 1)) / 2;
      const double weight = std::sqrt(std::max(1.0, reach / longest)) / reach;
      const double before = weight / (centre(j) - centre(j - 1));
      const double after = weight / (centre(j + 1) - centre(j));
      bends.insert(bends.end(), {{j, j, before}, {j, j + 1, -before - after}, {j, j + 2, after}});
    }
    std::vector<Triplet> integral;
    for (int j = 0; j < intervals_; ++j) {
      const double length = knot(j + 1) - knot(j);
      const double own = length * (1.0 / 3 + kRollOff);
      const double shared = length * (1.0 / 6 - kRollOff);
      integral.insert(integral.end(),
                      {{j, j, own}, {j + 1, j + 1, own}, {j, j + 1, shared}, {j + 1, j, shared}});
    }
    const int count = intervals_ + 1;
    const SparseMatrix second = folded(count, bends);
    return product(transpose(second),
                   product(SparseMatrix::from_triplets(count, count, integral), second));
  }

  // The points' weights in the mean square, by Simpson's three-eighths rule.
  [[nodiscard]] SparseMatrix point_weights() const {
    const double longest = kLongestBend * median_interval();
    SparseMatrix weights = SparseMatrix::identity(3 * intervals_ + 1);
    std::ranges::fill(weights.values, 0.0);
    for (int j = 0; j < intervals_; ++j) {
      // Across a gap in the data, a spline's values grow with the length.
      const double weight = std::pow(std::min(1.0, longest / (knot(j + 1) - knot(j))), 2);
      for (int point = 3 * j; const int share : {1, 3, 3, 1})
        weights.values[point++] += share * weight;
    }
    for (double* end : {&weights.values.front(), &weights.values.back()})
      *end *= cyclic_ ? 1 : 1 + kEndMass * 8 * intervals_;
    as_vector(weights.values) /= as_vector(weights.values).sum();
    return weights;
  }

 private:
  // For any j: beyond the ends, knots repeat the end or the cycle.
  [[nodiscard]] double knot(int j) const {
    if (!cyclic_) return knots_[std::clamp(j, 0, intervals_)];
    const int cycle = (j + intervals_) / intervals_ - 1;
    return cycle + knots_[j - cycle * intervals_];
  }

  // Greville's abscissa: the coefficients of a straight line are its values there.
  [[nodiscard]] double centre(int j) const { return (knot(j - 1) + knot(j) + knot(j + 1)) / 3; }

  // The four B-splines of the interval that starts at knot `left`, by de Boor's recurrence.
  [[nodiscard]] std::array<double, 4> at(int left, double place) const {
    std::array<double, 4> values{1};
    for (int degree = 1; degree <= 3; ++degree) {
      double carried = 0;
      for (int r = 0; r < degree; ++r) {
        const double low = knot(left + r + 1 - degree);
        const double high = knot(left + r + 1);
        const double share = values[r] / (high - low);
        values[r] = carried + (high - place) * share;
        carried = (place - low) * share;
      }
      values[degree] = carried;
    }
    return values;
  }

  // Expresses the outer B-splines by the others: they close the cycle, or keep the ends straight.
  [[nodiscard]] SparseMatrix folded(int rows, const std::vector<Triplet>& entries) const {
    std::vector<Triplet> result;
    for (const auto& [row, column, value] : entries) {
      const int j = column - 1;
      const int end = std::clamp(j, 0, intervals_);
      if (cyclic_ || j == end) {
        result.push_back({row, cyclic_ ? (j + intervals_) % intervals_ : j, value});
        continue;
      }
      const int inner = 2 * end - j;
      const double ratio = (centre(j) - centre(end)) / (centre(end) - centre(inner));
      result.insert(result.end(), {{row, end, (1 + ratio) * value}, {row, inner, -ratio * value}});
    }
    return SparseMatrix::from_triplets(rows, cyclic_ ? intervals_ : intervals_ + 1, result);
  }

  bool cyclic_;
  int intervals_;
  std::vector<double> knots_;
};

// Fills in the free functions and the functionals.
void tie_to_data(Margin& margin, const Spline& spline, std::span<const double> unit_points,
                 std::vector<double> values) {
  const SparseMatrix design = spline.design(values);
  const double span = spline.knots().back() - spline.knots().front();
  auto line = as_vector(values).array();
  line = (line - spline.knots().front()) / span;
  const double middle = line.mean();
  line -= middle;

  const int free = spline.cyclic() ? 1 : 2;
  const std::vector<double> ones(values.size(), 1);
  std::vector<Triplet> functions;
  std::vector<Triplet> functionals;
  for (int k = 0; k < free; ++k) {
    std::vector<double> by_point(design.columns);
    std::vector<double> sums(margin.size());
    add_transposed_product(design, k == 0 ? ones : values, by_point);
    add_transposed_product(margin.effects, by_point, sums);
    as_vector(sums).normalize();
    for (int j = 0; j < margin.size(); ++j) functionals.push_back({k, j, sums[j]});
    for (int point = 0; point < design.columns; ++point)
      functions.push_back({point, k, k == 0 ? 1 : (unit_points[point] - middle) * span});
  }
  for (int k = free; k < margin.size(); ++k) functionals.push_back({k, k - 1, 1});
  margin.free = SparseMatrix::from_triplets(design.columns, free, functions);
  margin.functionals = SparseMatrix::from_triplets(margin.size(), margin.size(), functionals);
}

// What the penalty must be multiplied by.
double unit_variance_scale(const Margin& margin) {
  std::vector<Entry> entries;
  append_piece(entries, 0, margin.penalty);
  WeightedSum sum(margin.size(), 1, entries);
  std::vector<Triplet> moments = triplets_of(margin.functionals);
  std::erase_if(moments, [&](const Triplet& entry) { return entry.row >= margin.free_count(); });
  sum.layout.constraints = SparseMatrix::from_triplets(margin.free_count(), margin.size(), moments);
  sum.layout.pins = margin.pins;
  sum.layout.effects = margin.effects;
  return scale_to_unit_variance(sum, std::vector(margin.effects.rows, 0)).front();
}

}  // namespace

std::vector<double> distinct_values(std::span<const double> values, double period) {
  if (!as_const_vector(values).allFinite()) throw InputError("A spline needs finite values.");
  std::vector<double> result(values.begin(), values.end());
  if (result.empty()) return result;
  const double origin = std::ranges::min(result);
  const double tie = kSamePhase * period;
  for (double& value : result) {
    value = wrapped(value, origin, period);
    if (period > 0 && value - origin > period - tie) value = origin;
  }
  if (!std::ranges::is_sorted(result)) std::ranges::sort(result);
  const auto same = [tie](double kept, double next) { return next - kept <= tie; };
  result.erase(std::unique(result.begin(), result.end(), same), result.end());
  return result;
}

Margin::Margin(const SmoothAxis& axis) : name(axis.name) {
  const Spline& spline = axis.spline;
  const std::vector<double> values = distinct_values(axis.values, spline.period());
  check_times(values, 0, 3, text("The smooth of '", name, "'"));
  const UnitSplines splines(spline);
  effects = splines.values();
  penalty = splines.penalty();
  mass = product(transpose(effects), product(splines.point_weights(), effects));
  tie_to_data(*this, spline, splines.points(), values);
  // The quartiles lie among the data, where the ends may be outliers.
  pins = {size() / 4, size() - 1 - size() / 4};
  pins.resize(free_count());
  const double scale = unit_variance_scale(*this);
  as_vector(penalty.values) *= scale;
  unevenness = 1 / splines.median_interval();
  rough_sd = kRoughInnovation * std::sqrt(scale * std::pow(unevenness, 3));
  const std::size_t quarter = values.size() / 4;
  lopsided = values.back() - values.front() >
             kMostSpanInMiddleHalves * (values[values.size() - 1 - quarter] - values[quarter]);
  refinable = std::ssize(values) > size();
}

}  // namespace filbert::terms
