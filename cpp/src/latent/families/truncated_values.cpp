#include "latent/families/truncated_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace filbert {
namespace {

// With less in the range, rounding is all that is left of it, and it lies at the nearer end.
constexpr double kLeastWithinRange = 1e-12;
constexpr double kNegligibleMass = 1e-7;
constexpr int kMostRangeDoublings = 200;

// Gauss and Legendre's rule on (0, 1): places and weights.
constexpr std::array<std::pair<double, double>, 4> kPanelRule{
    {{0.06943184420297371, 0.17392742256872692},
     {0.33000947820757187, 0.32607257743127305},
     {0.66999052179242813, 0.32607257743127305},
     {0.93056815579702629, 0.17392742256872692}}};

}  // namespace

TruncatedRow::TruncatedRow(const Family& family, double low, double high, double eta, double trials,
                           std::span<const double> parameters)
    : family_(family),
      low_(low),
      high_(high),
      eta_(eta),
      trials_(trials),
      parameters_(parameters),
      below_(whole_cdf(low)),
      within_(whole_cdf(high) - below_) {}

double TruncatedRow::whole_cdf(double response) const {
  if (std::isinf(response)) return response > 0 ? 1 : 0;
  return family_.cdf(response, eta_, trials_, parameters_);
}

double TruncatedRow::cdf(double response) const {
  if (response <= low_ || response >= high_) return response <= low_ ? 0 : 1;
  if (within_ < kLeastWithinRange) return below_ > 0.5 ? 1 : 0;
  return std::clamp((whole_cdf(response) - below_) / within_, 0.0, 1.0);
}

double TruncatedRow::mass_beyond(double response, double side) const {
  return side > 0 ? 1 - cdf(response) : cdf(response);
}

// A point of the range that is near its mass.
double TruncatedRow::centre() const {
  double mean = 0;
  family_.mean({&eta_, 1}, {&trials_, 1}, parameters_, {&mean, 1});
  if (!std::isfinite(mean)) mean = std::exp(eta_);
  return family_.traits().discrete ? std::clamp(std::round(mean), low_ + 1, high_)
                                   : std::clamp(mean, low_, high_);
}

double TruncatedRow::quantile(double share) const {
  constexpr double kRelativePrecision = 1e-10;
  const bool discrete = family_.traits().discrete;
  double under = centre();
  double over = under;
  const double first_step = under == 0 || discrete ? 1 : std::abs(under);
  for (double step = first_step; cdf(over) < share; step *= 2)
    under = std::exchange(over, over + step);
  for (double step = first_step; cdf(under) >= share; step *= 2)
    over = std::exchange(under, under - step);
  under = std::max(under, low_);
  over = std::min(over, high_);
  for (int count = 0; count < kMostRangeDoublings; ++count) {
    if (over - under <= (discrete ? 1 : kRelativePrecision * std::abs(over))) break;
    const double middle = discrete ? std::floor((under + over) / 2) : (under + over) / 2;
    (cdf(middle) < share ? under : over) = middle;
  }
  return over;
}

// The mean distance by which the response passes `from` on one side: the integral of the mass
// beyond, in panels that double from one that holds less than half of it.
double TruncatedRow::mean_excess(double from, double side) const {
  const auto beyond = [&](double distance) { return mass_beyond(from + side * distance, side); };
  double sum = 0;
  if (family_.traits().discrete) {
    for (double distance = side > 0 ? 0 : 1, mass = 1; mass > kNegligibleMass; ++distance)
      sum += mass = beyond(distance);
    return sum;
  }
  const double room = side > 0 ? high_ - from : from - low_;
  const double all = beyond(0);
  double end = std::min(room / 2, from == 0 ? 1 : std::abs(from));
  for (int count = 0; count < kMostRangeDoublings && beyond(end) < all / 2; ++count) end /= 2;
  double start = 0;
  for (int count = 0; count < kMostRangeDoublings && beyond(start) > kNegligibleMass; ++count) {
    for (const auto& [place, weight] : kPanelRule)
      sum += (end - start) * weight * beyond(start + place * (end - start));
    start = std::exchange(end, std::min(2 * end, room));
  }
  return sum;
}

double TruncatedRow::mean() const {
  const double from = centre();
  if (within_ < kLeastWithinRange) return from;
  double whole = 0;
  family_.mean({&eta_, 1}, {&trials_, 1}, parameters_, {&whole, 1});
  if (std::isinf(whole) && std::isinf(high_)) return whole;
  return from + mean_excess(from, 1) - mean_excess(from, -1);
}

}  // namespace filbert
