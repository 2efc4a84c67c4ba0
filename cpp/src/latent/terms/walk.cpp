#include "latent/terms/walk.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/terms.h"
#include "latent/terms/times.h"
#include "sparse/operations.h"

namespace filbert::terms {
namespace {

// rw2 depends on its grid, so a forecast goes by the fitted step, whichever times are asked for.
void add_steps(std::vector<double>& times, double from, double to, double step) {
  constexpr double kMostSteps = 1000;
  step = std::max(step, std::abs(to - from) / kMostSteps);
  for (int i = 1; i * step < std::abs(to - from); ++i) {
    times.push_back(from + std::copysign(i * step, to - from));
  }
}

}  // namespace

WeightedSum walk_structure(const Walk& walk, const SparseMatrix& basis, double scale) {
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
  const SparseMatrix root = product(SparseMatrix::from_triplets(count, size, differences), basis);
  std::vector<Entry> entries;
  append_piece(entries, 0, product(transpose(root), root));
  return {size, 1, entries};
}

std::vector<int> thinned(std::span<const double> times, double start, double end, double gap) {
  gap *= 0.9871;  // times on a grid would tie with a round number, and rounding would decide
  std::vector<int> result;
  for (int i = 0; i < std::ssize(times); ++i) {
    if (times[i] - start < gap || end - times[i] < gap) continue;
    result.push_back(i);
    start = times[i];
  }
  return result;
}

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
    const double limit = closed ? 1 : HUGE_VAL;
    const double end = k < walk.knots.size() ? walk.knots[k] : limit;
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
  WeightedSum sum =
      walk_structure(grid, SparseMatrix::identity(static_cast<int>(grid.knots.size())), scale);
  weigh_by_sd(sum, 0);
  return condition_on_fitted(fitted_size, make_term(std::move(sum)), std::move(grid_sources),
                             interpolation_design(positions, grid.knots, grid.period));
}

}  // namespace filbert::terms
