#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "filbert/terms.h"
#include "latent/terms/intrinsic.h"
#include "latent/terms/times.h"
#include "sparse/operations.h"

// A walk of order 1 penalises squared steps over their gaps. One of order 2 penalises squared
// changes of slope over the mean of the two gaps (Lindgren and Rue 2008). Times are measured in
// spans of the fitted ones, so that nothing depends on their unit.
//
// u lives on knots. Every time is a knot, unless some are so close that rounding would swamp the
// precision. Then the knots are thinned, and the other times are interpolated.

namespace filbert::terms {
namespace {

struct Walk {
  int order;
  double period;  // or 0
  std::vector<double> knots;
};

// The largest entry of the precision, roughly, and what it may be.
double stiffness(const Walk& walk) {
  const std::vector<double> gaps = gaps_between(walk.knots, walk.period);
  if (walk.order == 1) return 1 / std::ranges::min(gaps);
  double result = 0;
  for (std::size_t i = walk.period > 0 ? 0 : 1; i < gaps.size(); ++i) {
    const double before = gaps[(i + gaps.size() - 1) % gaps.size()];
    result = std::max(result, 2 / (std::pow(std::min(before, gaps[i]), 2) * (before + gaps[i])));
  }
  return result;
}
constexpr double most_stiffness(int order) { return order == 1 ? 1.1e7 : 8.1e9; }
// The least gap between thinned knots. It is not a round number, which times on a grid would tie.
constexpr double resolution(int order) { return order == 1 ? 0.9871e-6 : 0.9871e-3; }

// The indices of the increasing times that lie at least `gap` from the last one taken, which is at
// first `start`, and from `end`.
std::vector<int> thinned(std::span<const double> times, double start, double end, double gap) {
  std::vector<int> result;
  for (int i = 0; i < std::ssize(times); ++i) {
    if (times[i] - start < gap || end - times[i] < gap) continue;
    result.push_back(i);
    start = times[i];
  }
  return result;
}

// Which times are knots.
std::vector<int> choose_knots(const Walk& walk) {
  const std::vector<double>& times = walk.knots;
  std::vector<int> chosen(times.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (stiffness(walk) <= most_stiffness(walk.order)) return chosen;
  chosen = thinned(times, 0, 1, resolution(walk.order));
  chosen.insert(chosen.begin(), 0);
  if (walk.period == 0) chosen.push_back(static_cast<int>(times.size()) - 1);
  return chosen;
}

WeightedSum walk_structure(const Walk& walk, double scale = 1) {
  const int size = static_cast<int>(walk.knots.size());
  const std::vector<double> gaps = gaps_between(walk.knots, walk.period);
  const int count = walk.period > 0 ? size : size - walk.order;
  std::vector<Triplet> differences;
  for (int i = 0; i < count; ++i) {
    const int next = (i + 1) % size;
    if (walk.order == 1) {
      const double weight = std::sqrt(scale / gaps[i]);
      differences.insert(differences.end(), {{i, i, -weight}, {i, next, weight}});
    } else {
      const double weight = std::sqrt(2 * scale / (gaps[i] + gaps[next]));
      const double left = weight / gaps[i];
      const double right = weight / gaps[next];
      differences.insert(differences.end(),
                         {{i, i, left}, {i, next, -left - right}, {i, (i + 2) % size, right}});
    }
  }
  const SparseMatrix root = SparseMatrix::from_triplets(count, size, differences);
  std::vector<Entry> entries;
  append_piece(entries, 0, product(transpose(root), root));
  return {size, 1, entries};
}

// rw2 depends on its grid, so a forecast goes by the fitted step, whichever times are asked for.
void add_steps(std::vector<double>& times, double from, double to, double step) {
  constexpr double kMostSteps = 1000;
  step = std::max(step, std::abs(to - from) / kMostSteps);
  for (int i = 1; i * step < std::abs(to - from); ++i) {
    times.push_back(from + std::copysign(i * step, to - from));
  }
}

// `sources` holds the fitted effect at each of the walk's knots.
std::unique_ptr<LinearExtension> extend_walk(const Walk& walk, const std::vector<int>& sources,
                                             int fitted_size, double scale,
                                             const std::vector<double>& positions) {
  std::vector<double> wanted = positions;
  for (double& time : wanted) time = wrapped(time, 0, walk.period);
  const double first = std::min(0.0, std::ranges::min(wanted));
  const double last = std::max(1.0, std::ranges::max(wanted));
  if (walk.order == 2 && walk.period == 0) {
    const double step = median_of(gaps_between(walk.knots));
    add_steps(wanted, 0, first, step);
    add_steps(wanted, 1, last, step);
  }
  std::ranges::sort(wanted);

  // Each stretch between fitted knots, or beyond them, is thinned on its own scale.
  Walk grid{walk.order, walk.period, {}};
  std::vector<int> grid_sources;
  auto rest = wanted.begin();
  for (std::size_t k = 0; k <= walk.knots.size(); ++k) {
    const bool closed = k < walk.knots.size() || walk.period > 0;
    const double start = k > 0 ? walk.knots[k - 1] : -HUGE_VAL;
    const double end = k < walk.knots.size() ? walk.knots[k] : closed ? 1 : HUGE_VAL;
    const std::span<const double> stretch(rest, std::lower_bound(rest, wanted.end(), end));
    rest += std::ssize(stretch);
    const double length = std::min(end, last) - std::max(start, first);
    const double gap = std::max(resolution(walk.order) * length, 1e-9);
    for (const int i : thinned(stretch, start, end, gap)) grid.knots.push_back(stretch[i]);
    grid_sources.resize(grid.knots.size(), -1);
    if (k == walk.knots.size()) break;
    grid.knots.push_back(end);
    grid_sources.push_back(sources[k]);
  }
  WeightedSum sum = walk_structure(grid, scale);
  weigh_by_sd(sum, 0);
  return condition_on_fitted(fitted_size, make_term(std::move(sum)), std::move(grid_sources),
                             interpolation_design(positions, grid.knots, grid.period));
}

// Makes the effects sum to zero and, for a walk that leaves a line free, orthogonal to that line.
void constrain_walk(TermLayout& layout, std::span<const double> times, bool has_line, double unit) {
  const int size = static_cast<int>(times.size());
  const double centre = std::accumulate(times.begin(), times.end(), 0.0) / size;
  std::vector<Triplet> moments;
  std::vector<Triplet> line;
  for (int i = 0; i < size; ++i) {
    moments.push_back({0, i, 1});
    if (!has_line) continue;
    moments.push_back({1, i, times[i] - centre});
    line.push_back({i, 0, (times[i] - centre) * unit});
  }
  const int lines = has_line ? 1 : 0;
  layout.constraints =
      product(SparseMatrix::from_triplets(1 + lines, size, moments), layout.effects);
  layout.pins = has_line ? std::vector{0, layout.size() - 1} : std::vector{layout.size() / 2};
  layout.lines = SparseMatrix::from_triplets(size, lines, line);
  layout.line_names.assign(lines, "slope");
}

TermPointer random_walk(int order, std::span<const double> given, double period) {
  const char* name = order == 1 ? "rw1" : "rw2";
  check_times(given, period, order + 1, name);
  const double origin = given.front();
  const double unit = period > 0 ? period : given.back() - origin;
  const auto in_spans = [origin, unit](std::span<const double> values) {
    std::vector<double> result;
    for (const double value : values) result.push_back((value - origin) / unit);
    return result;
  };
  const std::vector<double> times = in_spans(given);
  Walk walk{order, period > 0 ? 1.0 : 0.0, times};
  const std::vector<int> sources = choose_knots(walk);
  walk.knots.clear();
  for (const int source : sources) walk.knots.push_back(times[source]);
  check_times(walk.knots, walk.period, order + 1, name);

  WeightedSum sum = walk_structure(walk);
  sum.layout.effects = interpolation_design(times, walk.knots, walk.period);
  constrain_walk(sum.layout, times, order == 2 && period == 0, unit);
  const double scale = scale_to_unit_variance(sum, std::vector(times.size(), 0)).front();
  sum.extend = [=, size = static_cast<int>(times.size())](const NewLevels& levels) {
    check_positions(levels);
    return has_new(levels) ? extend_walk(walk, sources, size, scale, in_spans(levels.positions))
                           : keep_fitted(size);
  };
  return make_term(std::move(sum));
}

}  // namespace

TermPointer rw1(std::span<const double> times, double period) {
  return random_walk(1, times, period);
}

TermPointer rw2(std::span<const double> times, double period) {
  return random_walk(2, times, period);
}

}  // namespace filbert::terms
