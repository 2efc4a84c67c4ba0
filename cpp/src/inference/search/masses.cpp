#include "inference/search/masses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// The parameter that differs most between two of the reported modes, for its size.
std::string difference_between(const Fit& fit, std::size_t first, std::size_t second) {
  constexpr double kTellingDifference = 0.15;
  const std::size_t size = fit.names.size();
  const auto a = std::span(fit.search.places).subspan(first * size, size);
  const auto b = std::span(fit.search.places).subspan(second * size, size);
  const std::size_t coefficients = size - fit.pilot.mode.size();
  std::pair<double, std::size_t> largest{-1, 0};
  for (std::size_t k = 0; k < size; ++k) {
    // A coefficient near zero changes its sign too easily.
    const double sd = k < coefficients && k < fit.summary.size() ? fit.summary[k].sd : 0;
    largest = std::max(
        largest, {std::abs(a[k] - b[k]) / (std::abs(a[k]) + std::abs(b[k]) + 2 * sd + 1e-290), k});
  }
  const std::size_t k = largest.second;
  if (largest.first < kTellingDifference) return " in the effects";
  return text(", in which '", fit.names[k], "' is near ", b[k], " and not ", a[k]);
}

}  // namespace

void record_masses(Job& job, std::span<const Mode> modes, std::span<const double> log_masses) {
  std::vector<double> shares(log_masses.begin(), log_masses.end());
  const double total = log_sum_exp(shares);
  for (double& share : shares) share = std::exp(share - total);
  std::ranges::copy(shares, job.fit.search.masses.begin());

  std::vector<std::size_t> ranks(shares.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, std::greater{}, [&](std::size_t k) { return shares[k]; });
  const bool whole = job.fit.exact || job.options.method == Method::kNested;
  if (ranks.size() > 1 && shares[ranks[1]] >= kNotableShare) {
    job.note(
        text("The posterior has a second mode", difference_between(job.fit, ranks[0], ranks[1]),
             ", with ", std::round(100 * shares[ranks[1]]), "% of its mass. ",
             whole ? "A mean and an sd describe neither mode; look at the draws."
                   : "This fit leaves it out; the default, method=\"nuts\" with exact=True, does "
                     "not."),
        job.options.method == Method::kNuts && !whole);
  }
  const auto split = std::ranges::count_if(modes[ranks[0]].switches, [](const Switch& one) {
    return std::ranges::count_if(one.settings, [](const Switch::Setting& setting) {
             return setting.log_odds > std::log(kNotableShare);
           }) > 1;
  });
  if (job.fit.exact && split > 0) {
    job.note(text("The posterior has a second mode in the effects or coefficients of ", split,
                  split == 1 ? " group" : " groups",
                  " of rows, which may or may not be outliers. A mean and an sd describe neither "
                  "mode there; look at the draws."),
             false);
  }
}

void record_masses(Job& job, std::span<const Mode> modes) {
  std::vector<double> log_masses(modes.size());
  std::ranges::transform(modes, log_masses.begin(), &Mode::log_mass);
  record_masses(job, modes, log_masses);
}

}  // namespace filbert
