// A family whose response may be known only within bounds, and may be seen only within a range. A
// row's likelihood is its density, or the probability of its bounds, over that of its range. Every
// interval here is open below and closed above.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "filbert/censoring.h"
#include "filbert/errors.h"
#include "latent/families/bounded.h"
#include "latent/families/builtin.h"
#include "latent/families/intervals.h"
#include "latent/families/truncated_values.h"
#include "latent/kernels/density_kernel.h"
#include "latent/kernels/lifetime_kernel.h"
#include "support/text.h"

namespace filbert {
namespace {

struct HalfOpen {
  double low;
  double high;
};

FamilyTraits censored_traits(FamilyTraits traits) {
  traits.quadratic = false;
  traits.separable = true;  // an open end is fitted best by an infinite eta
  return traits;
}

class Censored final : public BuiltinFamily, public CompoundFamily, public BoundedFamily {
 public:
  Censored(FamilyPointer whole, const Truncation& truncation)
      : BuiltinFamily(censored_traits(whole->traits())),
        whole_(std::move(whole)),
        lowest_(whole_->reject(-1, 1) == nullptr ? -kOpenEnd : 0),
        highest_(traits().discrete || whole_->reject(2, 2) == nullptr ? kOpenEnd : 1),
        truncation_(truncation),
        range_(interval(truncation.lowest, truncation.highest, kOpenEnd)) {
    if (!(range_.low < range_.high) || truncation.highest < lowest_ ||
        truncation.lowest > highest_) {
      throw InputError(text("truncate runs from ", truncation.lowest, " to ", truncation.highest,
                            ", which leaves no range of the ", traits().name, " family."));
    }
  }

  [[nodiscard]] const char* reject(double response, double trials) const override {
    return whole_->reject(response, trials);
  }
  [[nodiscard]] double start(double response, double trials) const override {
    return whole_->start(response, trials);
  }

  [[nodiscard]] BoundedRows read(const ResponseRows& rows) const override;
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override;

  [[nodiscard]] std::vector<LikelihoodFactor> factors(
      std::span<const int> modelled) const override {
    KernelTraits own = kernel_traits(*this, modelled);
    // Bounds keep a concave likelihood so, but a range need not. Nor need a hurdle's mixture.
    own.concave = own.concave && !truncated() && !truncation_.late_entry &&
                  dynamic_cast<const CompoundFamily*>(whole_.get()) == nullptr;
    const auto copy = std::make_shared<Censored>(*this);
    if (modelled.empty() && range_.high == kOpenEnd) {
      if (KernelPointer quick = lifetime_kernel(own, copy, *whole_)) return {{std::move(quick)}};
    }
    return {{std::make_shared<DensityKernel>(own, copy, modelled)}};
  }

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override {
    if (!truncated()) return whole_->mean(eta, trials, parameters, out);
    fill_rows(out, [&](auto i) { return within_range(eta[i], trials[i], parameters).mean(); });
  }
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    constexpr int kTries = 20;
    for (int count = 0; count < kTries; ++count) {
      const double y = whole_->simulate(eta, trials, parameters, random);
      if (!truncated() || (y > range_.low && y <= range_.high)) return y;
    }
    return within_range(eta, trials, parameters).quantile(random.uniform());
  }
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    return within_range(eta, trials, parameters).cdf(response);
  }
  void survival(double time, std::span<const double> eta, std::span<const double> trials,
                std::span<const double> parameters, std::span<double> out) const override {
    if (!truncated()) return whole_->survival(time, eta, trials, parameters, out);
    Family::survival(time, eta, trials, parameters, out);
  }

 private:
  [[nodiscard]] double open_below() const { return traits().discrete ? -1 : -kOpenEnd; }
  [[nodiscard]] bool truncated() const {
    return range_.low > open_below() || range_.high < kOpenEnd;
  }
  [[nodiscard]] TruncatedRow within_range(double eta, double trials,
                                          std::span<const double> parameters) const {
    return {*whole_, range_.low, range_.high, eta, trials, parameters};
  }

  // From a closed interval. An end that leaves no response out becomes open.
  [[nodiscard]] HalfOpen interval(double from, double to, double trials) const {
    if (!traits().discrete)
      return {from > lowest_ ? from : -kOpenEnd, to < highest_ ? to : kOpenEnd};
    const bool to_last = traits().takes_trials && to >= trials;
    return {std::max(std::ceil(from) - 1, -1.0), to_last ? kOpenEnd : std::floor(to)};
  }

  [[nodiscard]] double response_within(const Bounds& bounds) const {
    constexpr double kInEverySupport = 0.5;
    if (traits().discrete)
      return bounds.high < kOpenEnd ? std::ceil((bounds.low + bounds.high) / 2) : bounds.low + 1;
    if (bounds.low == -kOpenEnd) return bounds.high < kOpenEnd ? bounds.high : kInEverySupport;
    return bounds.high < kOpenEnd ? (bounds.low + bounds.high) / 2 : bounds.low;
  }

  FamilyPointer whole_;
  double lowest_;  // of any response
  double highest_;
  Truncation truncation_;
  HalfOpen range_;
};

BoundedRows Censored::read(const ResponseRows& rows) const {
  check_order(rows);
  rows.refuse("has a time of entry, so its family needs `late_entry`",
              [&](int row) { return !truncation_.late_entry && rows.entry(row) > -kOpenEnd; });
  rows.refuse("lies outside the range of truncate", [&](int row) {
    return rows.upper(row) < truncation_.lowest || rows.value(row) > truncation_.highest;
  });
  BoundedRows result;
  for (int row = 0; row < rows.count; ++row) {
    const double y = rows.value(row);
    const double entered = traits().discrete ? std::floor(rows.entry(row)) + 1 : rows.entry(row);
    Bounds own{y, y, std::max(interval(entered, kOpenEnd, kOpenEnd).low, range_.low)};
    if (y < rows.upper(row)) {
      const auto [low, high] =
          interval(std::max(y, truncation_.lowest), std::min(rows.upper(row), truncation_.highest),
                   rows.trials(row));
      own = {low, high, own.entry};
    }
    result.values.push_back(y < rows.upper(row) ? response_within(own) : y);
    result.trials.push_back(rows.trials(row));
    result.bounds.push_back(own);
  }
  const auto is_interval = [&](int row) { return rows.value(row) < rows.upper(row); };
  rows.refuse("is an interval that holds no possible value", [&](int row) {
    const Bounds& own = result.bounds[row];
    return is_interval(row) &&
           (own.low >= own.high || reject(result.values[row], rows.trials(row)) != nullptr ||
            (own.high < kOpenEnd && reject(own.high, rows.trials(row)) != nullptr));
  });
  rows.refuse("needs a sum over more than 100,000 counts. Use a continuous family", [&](int row) {
    const auto counts = [](double low, double high) { return high < kOpenEnd ? high - low : low; };
    const auto [low, high, entry] = result.bounds[row];
    return traits().discrete &&
           std::max(counts(low, high), counts(entry, range_.high)) > kMostSummedCounts;
  });
  return result;
}

Jet Censored::log_density(const DensityArguments& row) const {
  if (row.bounds.empty()) return whole_->log_density(row);
  const auto column = [&](double padding, const auto& of_bounds) {
    Jet::Row values;
    values.fill(padding);
    std::ranges::transform(row.bounds, values.begin(), of_bounds);
    return values;
  };
  const double open = open_below();
  const auto is_exact = [](const Bounds& own) { return own.low == own.high; };
  const auto exact = std::ranges::count_if(row.bounds, is_exact);
  const auto of_bounds = [&] {
    return log_interval(
        *whole_, row, column(open, [&](const Bounds& b) { return is_exact(b) ? open : b.low; }),
        column(kOpenEnd, [&](const Bounds& b) { return is_exact(b) ? kOpenEnd : b.high; }));
  };
  Jet result = exact > 0 ? whole_->log_density(row) : Jet();
  if (exact < std::ssize(row.bounds)) result = where(Jet(column(0, is_exact)), result, of_bounds());
  if (!truncated() && !truncation_.late_entry) return result;
  Jet::Row highest;
  row.trials.derivative({}, highest);
  fill_rows(highest, [&](auto i) { return interval(0, truncation_.highest, highest[i]).high; });
  return result - log_interval(*whole_, row, column(open, &Bounds::entry), highest);
}

}  // namespace

FamilyPointer censored(FamilyPointer family, Truncation truncation) {
  const FamilyTraits& traits = family->traits();
  if (!traits.levels.empty() || with_bounds(*family) != nullptr) {
    throw InputError(
        text("The response of the ", traits.name, " family cannot be censored or truncated."));
  }
  if (!traits.discrete) {  // a family without tails says so now, and not in the middle of a fit
    const std::vector<Jet> parameters(traits.parameters.size());
    static_cast<void>(family->log_tail({0.5, 1, 0, parameters}, 1));
  }
  return std::make_shared<Censored>(std::move(family), truncation);
}

}  // namespace filbert
