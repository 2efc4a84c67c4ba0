#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "filbert/terms.h"
#include "latent/terms/intrinsic.h"
#include "latent/terms/matrices.h"
#include "latent/terms/times.h"
#include "latent/terms/walk.h"
#include "sparse/operations.h"

// A walk lives on knots. Every time is a knot, unless some are so close that rounding would swamp
// the precision. Then the knots are thinned, and the other times are interpolated.

namespace filbert::terms {
namespace {

// Whether the precision has larger entries than that of evenly spaced knots `gap` apart.
bool is_finer(const Walk& walk, double gap) {
  const std::vector<double> gaps = gaps_between(walk.knots, walk.period);
  if (walk.order == 1) return std::ranges::min(gaps) < gap;
  for (std::size_t i = walk.period > 0 ? 0 : 1; i < gaps.size(); ++i) {
    const double before = gaps[(i + gaps.size() - 1) % gaps.size()];
    const double least = std::min(before, gaps[i]);
    if (least * least * (before + gaps[i]) / 2 < gap * gap * gap) return true;
  }
  return false;
}

// Both ends, and the knots between them that are `gap` apart.
std::vector<int> spaced_knots(const Walk& walk, double gap) {
  std::vector<int> chosen = thinned(walk.knots, 0, 1, gap);
  chosen.insert(chosen.begin(), 0);
  if (walk.period == 0) chosen.push_back(static_cast<int>(walk.knots.size()) - 1);
  return chosen;
}

std::vector<double> knots_at(const Walk& walk, std::span<const int> indices) {
  std::vector<double> result;
  for (const int index : indices) result.push_back(walk.knots[index]);
  return result;
}

// A scattered covariate needs no more detail than rw2 resolves. A long regular series may, and it
// gets that from a basis of two levels.
std::vector<int> choose_knots(const Walk& walk) {
  if (!is_finer(walk, 0.31 * resolution(walk.order))) {
    std::vector<int> all(walk.knots.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  const std::vector<double> gaps = gaps_between(walk.knots);
  const bool regular = walk.order == 2 && std::ranges::min(gaps) > 0.45 * median_of(gaps);
  return spaced_knots(walk, regular ? 1e-5 : resolution(walk.order));
}

// u holds the values at a few coarse knots and, at the others, the departures from the lines
// between those. Each level is then as well conditioned as a short walk.
SparseMatrix two_level_basis(const Walk& walk) {
  const int size = static_cast<int>(walk.knots.size());
  const std::vector<int> coarse = spaced_knots(walk, 1.0 / 150);
  std::vector<Triplet> triplets =
      triplets_of(interpolation_design(walk.knots, knots_at(walk, coarse), walk.period));
  for (Triplet& triplet : triplets) triplet.column = coarse[triplet.column];
  for (int i = 0; i < size; ++i) {
    if (!std::ranges::binary_search(coarse, i)) triplets.push_back({i, i, 1});
  }
  return SparseMatrix::from_triplets(size, size, triplets);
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
  layout.pins = has_line ? std::vector{0, layout.size() - 1} : std::vector{0};
  layout.lines = SparseMatrix::from_triplets(size, lines, line);
  layout.line_names.assign(lines, "slope");
}

// Data with many cycles give sd two modes: a curve that follows them, and one near zero where they
// pass for noise. A search that starts from a rough curve comes down to the first.
double rough_start(const Walk& walk, double scale) {
  constexpr double kInnovation = 0.5;
  const double gap = median_of(gaps_between(walk.knots));
  return kInnovation * std::sqrt(scale / std::pow(gap, 2 * walk.order - 1));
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
  walk.knots = knots_at(walk, sources);
  check_times(walk.knots, walk.period, order + 1, name);

  const SparseMatrix basis = order == 2 && is_finer(walk, 0.98 * resolution(order))
                                 ? two_level_basis(walk)
                                 : SparseMatrix::identity(static_cast<int>(sources.size()));
  WeightedSum sum = walk_structure(walk, basis);
  sum.layout.effects = product(interpolation_design(times, walk.knots, walk.period), basis);
  constrain_walk(sum.layout, times, order == 2 && period == 0, unit);
  sum.sums_to_zero = true;
  const double scale = scale_to_unit_variance(sum, std::vector(times.size(), 0)).front();
  Parameter& sd = sum.layout.parameters[0];
  if (const double rough = rough_start(walk, scale); rough > sd.initial)
    sd.usual = std::exchange(sd.initial, rough);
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
