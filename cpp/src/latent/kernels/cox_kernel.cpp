// With H the cumulative hazard at a row's exit, an event's own step takes the part w = H r of it,
// where r = 1 - exp(-share * rise), or 1 at the first step. Then l = log(exp(w) - 1) - H, and a row
// that entered late gains E, the hazard at its entry. Below, p1 to p3 are the derivatives of the
// first summand in log w, and r1 to r3 those of log r in the rise.

#include <algorithm>
#include <array>
#include <utility>

#include "latent/families/cox.h"
#include "latent/families/density.h"
#include "support/polynomial.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// Replaces x by 1 - exp(-x).
void to_chance(std::span<double> x) {
  constexpr double kSmall = 0.01;
  constexpr std::array kSeries{1.0,       -1.0 / 2,   1.0 / 6,   -1.0 / 24,
                               1.0 / 120, -1.0 / 720, 1.0 / 5040};
  RowBlock rest;
  fill_rows(head(rest, x.size()), [&](auto i) { return -x[i]; });
  vector_exp(head(rest, x.size()), rest);
  fill_rows(x,
            [&](auto i) { return x[i] < kSmall ? x[i] * polynomial(kSeries, x[i]) : 1 - rest[i]; });
}

struct CoxRows {
  CoxRows(const Observations& rows, ConstColumns eta, bool late_entry) : share(rows.trials) {
    const auto all = [&](RowBlock& block) { return head(block, eta.rows); };
    const auto code = rows.response;
    const auto log_hazard = eta[0];
    const auto rise = eta[1];
    fill_rows(all(outcome),
              [&](auto i) { return code[i] >= kIsLate ? code[i] - kIsLate : code[i]; });
    vector_exp(log_hazard, hazard);
    fill_rows(all(hazard), [&](auto i) { return outcome[i] > 0 ? hazard[i] : 0; });
    fill_rows(all(odds), [&](auto i) { return share[i] * rise[i]; });
    to_chance(all(odds));
    fill_rows(all(odds), [&](auto i) { return outcome[i] == kIsLater ? odds[i] : 1; });
    fill_rows(all(own), [&](auto i) { return is_event(i) ? hazard[i] * odds[i] : 1; });
    fill_rows(all(odds), [&](auto i) { return 1 / odds[i] - 1; });
    std::ranges::copy(all(own), chance.begin());
    to_chance(all(chance));
    fill_rows(all(p1), [&](auto i) { return is_event(i) ? own[i] / chance[i] : 0; });
    if (!late_entry) {
      std::ranges::fill(all(entry), 0.0);
      return;
    }
    fill_rows(all(entry), [&, since = eta[2]](auto i) { return log_hazard[i] - since[i]; });
    vector_exp(all(entry), entry);
    fill_rows(all(entry), [&](auto i) { return code[i] >= kIsLate ? entry[i] : 0; });
  }

  [[nodiscard]] bool is_event(std::size_t i) const { return outcome[i] > double{kSurvived}; }
  [[nodiscard]] double p2(std::size_t i) const { return p1[i] * (1 - p1[i] + own[i]); }
  [[nodiscard]] double p3(std::size_t i) const {
    return p2(i) * (1 - 2 * p1[i] + own[i]) + p1[i] * own[i];
  }
  [[nodiscard]] double r1(std::size_t i) const { return share[i] * odds[i]; }
  [[nodiscard]] double r2(std::size_t i) const { return -r1(i) * (r1(i) + share[i]); }
  [[nodiscard]] double r3(std::size_t i) const { return -r2(i) * (2 * r1(i) + share[i]); }

  // Derivatives of l: `u` is the log hazard, and `g` the rise.
  [[nodiscard]] double uu(std::size_t i) const { return p2(i) - hazard[i] + entry[i]; }
  [[nodiscard]] double gg(std::size_t i) const { return p2(i) * r1(i) * r1(i) + p1[i] * r2(i); }
  [[nodiscard]] double uuu(std::size_t i) const { return p3(i) - hazard[i] + entry[i]; }
  [[nodiscard]] double uug(std::size_t i) const { return p3(i) * r1(i); }
  [[nodiscard]] double ugg(std::size_t i) const { return uug(i) * r1(i) + p2(i) * r2(i); }
  [[nodiscard]] double ggg(std::size_t i) const {
    return (ugg(i) + 2 * p2(i) * r2(i)) * r1(i) + p1[i] * r3(i);
  }

  static constexpr double kIsLate = kLate;
  static constexpr double kIsLater = kLaterEvent;
  std::span<const double> share;
  RowBlock outcome, hazard, entry;
  RowBlock odds;    // (1 - r) / r
  RowBlock own;     // w
  RowBlock chance;  // 1 - exp(-w)
  RowBlock p1;
};

KernelTraits cox_kernel_traits(bool late_entry) {
  const int predictors = late_entry ? 3 : 2;
  return {.modelled = std::vector<Parameter>(predictors - 1, {.name = "rise", .prior = {}}),
          .parameters = {},
          .predictors = predictors,
          .concave = !late_entry,
          .separable = predictors,
          .positive = 1};
}

class CoxKernel final : public Kernel {
 public:
  CoxKernel(bool late_entry, std::vector<double> simplest)
      : Kernel(cox_kernel_traits(late_entry)), late_(late_entry), simplest_(std::move(simplest)) {}

  bool simplest_fit(const Observations& /*rows*/, std::span<const double> /*weights*/,
                    Columns out) const override {
    for (int k = 0; k < traits().predictors; ++k)
      std::copy_n(&simplest_[k * out.rows], out.rows, out[k].begin());
    return true;
  }

  void expand(const Observations& rows, ConstColumns eta, std::span<const double> /*parameters*/,
              const Expansion& out) const override {
    const CoxRows c(rows, eta, late_);
    vector_log(std::span(c.chance).first(out.value.size()), out.value);
    fill_rows(out.value, [&](auto i) {
      const double of_event = c.own[i] > 0 ? c.own[i] + out.value[i] : -kOpenEnd;
      return (c.is_event(i) ? of_event : 0) - c.hazard[i] + c.entry[i];
    });
    fill_rows(out.first[0], [&](auto i) { return c.p1[i] - c.hazard[i] + c.entry[i]; });
    fill_rows(out.first[1], [&](auto i) { return c.p1[i] * c.r1(i); });
    fill_rows(out.second(0, 0), [&](auto i) { return c.uu(i); });
    fill_rows(out.second(1, 0), [&](auto i) { return c.p2(i) * c.r1(i); });
    fill_rows(out.second(1, 1), [&](auto i) { return c.gg(i); });
    fill_third(c, out.third);
    if (!late_) return;
    fill_rows(out.first[2], [&](auto i) { return -c.entry[i]; });
    fill_rows(out.second(2, 0), [&](auto i) { return -c.entry[i]; });
    std::ranges::fill(out.second(2, 1), 0.0);
    fill_rows(out.second(2, 2), [&](auto i) { return c.entry[i]; });
  }

  void contract_third(const Observations& rows, ConstColumns eta,
                      std::span<const double> /*parameters*/, ConstSymmetric variances, Columns out,
                      Columns third) const override {
    const CoxRows c(rows, eta, late_);
    fill_third(c, third);
    const auto uu = variances(0, 0);
    const auto ug = variances(1, 0);
    const auto gg = variances(1, 1);
    const auto first = out[0];
    fill_rows(first,
              [&](auto i) { return uu[i] * c.uuu(i) + 2 * ug[i] * c.uug(i) + gg[i] * c.ugg(i); });
    fill_rows(out[1],
              [&](auto i) { return uu[i] * c.uug(i) + 2 * ug[i] * c.ugg(i) + gg[i] * c.ggg(i); });
    if (!late_) return;
    const auto ue = variances(2, 0);
    const auto ee = variances(2, 2);
    fill_rows(first, [&](auto i) { return first[i] + c.entry[i] * (ee[i] - 2 * ue[i]); });
    fill_rows(out[2], [&](auto i) { return -c.entry[i] * (uu[i] - 2 * ue[i] + ee[i]); });
  }

  void positive_weight(const Observations& rows, ConstColumns eta,
                       std::span<const double> /*parameters*/, Columns out) const override {
    const CoxRows c(rows, eta, late_);
    fill_rows(out[0], [&](auto i) { return safe_weight(0, c.uu(i), /*has_units=*/false); });
    fill_rows(out[1], [&](auto i) { return safe_weight(0, c.gg(i), /*has_units=*/false); });
    if (late_) fill_rows(out[2], [&](auto i) { return c.entry[i]; });
  }

 private:
  void fill_third(const CoxRows& c, Columns third) const {
    fill_rows(third[0], [&](auto i) { return c.uuu(i); });
    fill_rows(third[1], [&](auto i) { return c.ggg(i); });
    if (late_) fill_rows(third[2], [&](auto i) { return -c.entry[i]; });
  }

  bool late_;
  std::vector<double> simplest_;
};

}  // namespace

KernelPointer cox_kernel(bool late_entry, std::vector<double> simplest) {
  return std::make_shared<CoxKernel>(late_entry, std::move(simplest));
}

}  // namespace filbert
