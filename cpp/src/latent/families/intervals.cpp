#include "latent/families/intervals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "latent/families/bounded.h"
#include "latent/families/builtin.h"
#include "latent/families/tails.h"

namespace filbert {
namespace {

template <typename Formula>
Jet jet_by_row(const Formula& formula) {
  Jet::Row values;
  fill_rows(values, formula);
  return Jet(values);
}

Jet::Row values_of(const Jet& jet) {
  Jet::Row values;
  jet.derivative({}, values);
  return values;
}

// The log of the probability of the counts from `first` to `last`. A row with none gets anything.
Jet log_sum_of_counts(const Family& family, const DensityArguments& row, const Jet::Row& first,
                      const Jet::Row& last) {
  // A sum may stop once its terms are this far below the largest, in logs. Only an excess of zeros,
  // or of successes, can make them rise again.
  constexpr double kNegligibleTerm = 45;
  const bool has_one_peak = !family.traits().takes_trials;
  Jet::Row goes_on;
  fill_rows(goes_on, [&](auto i) { return first[i] <= last[i] ? 1.0 : 0.0; });
  Jet::Row largest;
  largest.fill(-std::numeric_limits<double>::max());
  Jet::Row before = largest;
  Jet sum = 0;  // in units of the largest term
  for (int step = 0; step <= kMostSummedCounts && std::ranges::max(goes_on) > 0; ++step) {
    const Jet counts = jet_by_row([&](auto i) { return goes_on[i] * (first[i] + step); });
    const Jet term = family.log_density({counts, row.trials, row.eta, row.parameters});
    const Jet::Row sizes = values_of(term);
    const Jet old_unit(largest);
    fill_rows(largest,
              [&](auto i) { return goes_on[i] > 0 ? std::max(largest[i], sizes[i]) : largest[i]; });
    const Jet unit(largest);
    sum = where(Jet(goes_on), sum * exp(old_unit - unit) + exp(term - unit), sum);
    fill_rows(goes_on, [&](auto i) {
      const bool rises = step < 2 || sizes[i] > before[i];
      const bool matters = rises || !has_one_peak || sizes[i] > largest[i] - kNegligibleTerm;
      return matters && first[i] + step < last[i] ? goes_on[i] : 0;
    });
    before = sizes;
  }
  return log(sum) + Jet(largest);
}

// An open upper end is the complement of the counts below it, unless too little is left of that.
Jet log_count_interval(const Family& family, const DensityArguments& row, const Jet::Row& low,
                       const Jet::Row& high) {
  constexpr double kLeastComplement = 1e-3;
  const auto is_open = [&](auto i) { return high[i] == kOpenEnd; };
  Jet::Row first;
  Jet::Row last;
  fill_rows(first, [&](auto i) { return is_open(i) ? 0 : low[i] + 1; });
  fill_rows(last, [&](auto i) { return is_open(i) ? low[i] : high[i]; });
  const Jet sum = log_sum_of_counts(family, row, first, last);
  const Jet open = jet_by_row([&](auto i) { return is_open(i) ? 1.0 : 0.0; });
  const Jet bounded = 1 - open * is_less(Jet(low), 0);
  const Jet result = where(bounded, where(open, log1m_exp(sum), sum), 0);

  const Jet::Row remote = values_of(open * bounded * is_less(-kLeastComplement, sum));
  if (std::ranges::max(remote) == 0) return result;
  const Jet::Row most = values_of(family.traits().takes_trials ? row.trials : kOpenEnd);
  fill_rows(first, [&](auto i) { return low[i] + 1; });
  fill_rows(last, [&](auto i) { return remote[i] > 0 ? most[i] : low[i]; });
  return where(Jet(remote), log_sum_of_counts(family, row, first, last), result);
}

// Two finite ends are taken in the tail that they are nearer to, where they keep their digits.
Jet log_continuous_interval(const Family& family, const DensityArguments& row, const Jet::Row& low,
                            const Jet::Row& high) {
  const auto tail = [&](const Jet& at, const Jet& upper) {
    return family.log_tail({at, row.trials, row.eta, row.parameters}, upper);
  };
  const Jet has_low = jet_by_row([&](auto i) { return low[i] > -kOpenEnd ? 1.0 : 0.0; });
  const Jet has_high = jet_by_row([&](auto i) { return high[i] < kOpenEnd ? 1.0 : 0.0; });
  const Jet from = where(has_low, Jet(low), row.response);
  if (!any_row(has_high)) return any_row(has_low) ? where(has_low, tail(from, 1), 0) : 0;
  const Jet to = where(has_high, Jet(high), row.response);
  const Jet both = has_low * has_high;
  Jet upper = 1 - has_high;
  if (!any_row(both)) return where(has_low + has_high, tail(where(upper, from, to), upper), 0);
  const Jet eta(values_of(row.eta));
  const Jet above_low = family.log_tail({from, row.trials, eta, row.parameters}, 1);
  upper = where(both, is_less(above_low, -std::numbers::ln2), upper);
  const Jet wide = tail(where(upper, from, to), upper);
  const Jet rest = log1m_exp(tail(where(upper, to, from), upper) - wide);
  return where(has_low + has_high, wide, 0) + where(both, rest, 0);
}

}  // namespace

Jet log_interval(const Family& family, const DensityArguments& row, const Jet::Row& low,
                 const Jet::Row& high) {
  return family.traits().discrete ? log_count_interval(family, row, low, high)
                                  : log_continuous_interval(family, row, low, high);
}

}  // namespace filbert
