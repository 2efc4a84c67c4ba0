#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/times.h"
#include "latent/terms/weighted_sum.h"
#include "support/text.h"

// With r = rho^gap, the unit precision is I plus, for each pair of neighbours, r^2 / (1 - r^2) on
// both their diagonals and -r / (1 - r^2) between them. Equal gaps share those two pieces.

namespace filbert::terms {
namespace {

// A gap, without the rounding that subtracting two times leaves in a whole one.
double snapped(double gap) {
  const double whole = std::round(gap);
  return whole > 0 && std::abs(gap - whole) < 1e-6 ? whole : gap;
}

bool is_whole(double gap) { return snapped(gap) == std::round(gap); }

WeightedSum autoregression(std::span<const double> times) {
  const int size = static_cast<int>(times.size());
  std::vector<Entry> entries;
  append_piece(entries, 0, SparseMatrix::identity(size));
  struct Gap {
    int piece;
    int count;
  };
  std::map<double, Gap> gaps;
  for (int i = 1; i < size; ++i) {
    const Gap unseen{1 + 2 * static_cast<int>(gaps.size()), 0};
    Gap& gap = gaps.try_emplace(snapped(times[i] - times[i - 1]), unseen).first->second;
    ++gap.count;
    entries.insert(
        entries.end(),
        {{i - 1, i - 1, gap.piece, 1}, {i, i, gap.piece, 1}, {i, i - 1, gap.piece + 1, -1}});
  }
  WeightedSum sum(size, 1 + 2 * static_cast<int>(gaps.size()), entries);
  sum.layout.parameters.resize(2);
  sum.weigh = [size, gaps](std::span<const Dual> parameters, std::span<Dual> weights) {
    weights[0] = 1 / square(parameters[0]);
    Dual log_determinant = size * logarithm(weights[0]);
    for (const auto& [length, gap] : gaps) {
      const Dual correlation = power(parameters[1], length);
      const Dual innovation = (1 - correlation) * (1 + correlation);
      weights[gap.piece + 1] = weights[0] * correlation / innovation;
      weights[gap.piece] = weights[gap.piece + 1] * correlation;
      log_determinant = log_determinant - gap.count * logarithm(innovation);
    }
    return log_determinant;
  };
  return sum;
}

// By default the correlation between neighbouring times is about uniform, however long their gap.
Parameter rho_parameter(std::span<const double> times) {
  const std::vector<double> gaps = gaps_between(times);
  const auto is_odd = [](double gap) { return std::fmod(std::round(gap), 2) == 1; };
  const bool has_sign = std::ranges::all_of(gaps, is_whole) && std::ranges::any_of(gaps, is_odd);
  const double gap = has_sign ? std::round(std::ranges::min(gaps)) : median_of(gaps);
  const double initial = std::pow(0.5, 1 / gap);
  if (initial < 1e-30 || initial > 1 - 1e-12) {
    throw InputError(
        text("Neighbouring times of ar1 are ", gap,
             " steps apart, which no rho can describe. Choose a step near their gap."));
  }
  return {.name = "rho",
          .lower = has_sign ? -1.0 : 0.0,
          .upper = 1,
          .initial = initial,
          .prior = Prior::beta(has_sign ? 2 * gap - 1 : gap, 1),
          .boundary = has_sign ? Parameter::Boundary::kNone : Parameter::Boundary::kLower};
}

std::unique_ptr<LinearExtension> extend_autoregression(const std::vector<double>& times,
                                                       bool has_sign, const NewLevels& levels) {
  check_positions(levels);
  std::map<double, int> source_at;
  for (int i = 0; i < std::ssize(times); ++i) source_at[times[i]] = i;
  for (const double time : levels.positions) {
    if (has_sign && !is_whole(std::abs(time - times.front()))) {
      throw InputError(text("ar1 was fitted on whole steps, and cannot reach a time ",
                            time - times.front(), " steps from its first."));
    }
    source_at.try_emplace(time, -1);
  }
  std::vector<double> knots;
  std::vector<int> sources;
  for (const auto& [time, source] : source_at) {
    knots.push_back(time);
    sources.push_back(source);
  }
  return condition_on_fitted(static_cast<int>(times.size()), make_term(autoregression(knots)),
                             std::move(sources), interpolation_design(levels.positions, knots));
}

}  // namespace

TermPointer ar1(std::span<const double> times) {
  check_times(times, 0, 2, "ar1");
  WeightedSum sum = autoregression(times);
  sum.layout.parameters = {sd_parameter(), rho_parameter(times)};
  sum.extend = [times = std::vector(times.begin(), times.end()),
                has_sign = sum.layout.parameters[1].lower < 0](const NewLevels& levels) {
    return extend_autoregression(times, has_sign, levels);
  };
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
