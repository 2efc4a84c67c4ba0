#include "prediction/quadrature.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "latent/families/builtin.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// The integrand, likelihood times cavity, for one block of rows.
class RowIntegrands {
 public:
  RowIntegrands(Slices& slices, std::span<const double> parameters,
                std::span<const Cavity> cavities, bool has_units)
      : slices_(slices), parameters_(parameters), size_(slices.size()), has_units_(has_units) {
    for (std::size_t i = 0; i < size_; ++i) {
      mean_[i] = cavities[i].mean;
      precision_[i] = 1 / cavities[i].variance;
      mode_[i] = cavities[i].start;
    }
  }

  // The trapezoid rule in t, where eta = mode + 2 width sinh(t / 2). Its nodes are even near the
  // mode and reach 24 widths out, so it also suits skewed and heavy-tailed likelihoods.
  void add_gain(std::span<double> result) {
    constexpr int kNodesEachSide = 8;
    constexpr double kSpacing = 0.8;
    RowBlock at_start, storage;
    const auto out = head(storage, size_);
    slices_.expand(head(mode_, size_), parameters_, {head(at_start, size_), {}, {}, {}});
    find_modes();
    RowBlock peak, term;
    RowBlock sum;
    std::ranges::fill(sum, 1.0);
    log_integrand(0, head(peak, size_));
    for (int node = -kNodesEachSide; node <= kNodesEachSide; ++node) {
      if (node == 0) continue;
      const auto terms = head(term, size_);
      log_integrand(2 * std::sinh(node * kSpacing / 2), terms);
      fill_rows(terms, [&](auto i) { return std::min(terms[i] - peak[i], kLargestExponent); });
      vector_exp(terms, terms);
      const double stretch = std::cosh(node * kSpacing / 2);
      fill_rows(head(sum, size_), [&](auto i) { return sum[i] + stretch * terms[i]; });
    }
    fill_rows(out,
              [&](auto i) { return kSpacing * sum[i] * width_[i] * std::sqrt(precision_[i]); });
    vector_log(out, out);
    fill_rows(result,
              [&](auto i) { return result[i] + out[i] + peak[i] - kLogTwoPi / 2 - at_start[i]; });
  }

 private:
  // Newton steps, each row's until it is close: the rule needs no more.
  void find_modes() {
    constexpr int kMostSteps = 50;
    constexpr double kCloseInWidths = 0.2;
    const double longest = has_units_ ? std::numeric_limits<double>::max() : 1.5;
    const auto modes = head(mode_, size_);
    RowBlock slope, weight;
    for (int moving = 1, steps = 0; moving > 0 && steps < kMostSteps; ++steps) {
      slices_.expand(modes, parameters_, {{}, head(slope, size_), {}, {}});
      slices_.positive_weight(modes, parameters_, head(weight, size_));
      moving = 0;
      for (std::size_t i = 0; i < size_; ++i) {
        width_[i] = 1 / std::sqrt(weight[i] + precision_[i]);
        const double in_widths = (slope[i] - precision_[i] * (mode_[i] - mean_[i])) * width_[i];
        const bool far = std::abs(in_widths) > kCloseInWidths;
        mode_[i] += far ? std::clamp(in_widths * width_[i], -longest, longest) : 0;
        moving += far ? 1 : 0;
      }
    }
  }

  void log_integrand(double widths, std::span<double> out) const {
    RowBlock eta;
    fill_rows(head(eta, size_), [&](auto i) { return mode_[i] + widths * width_[i]; });
    slices_.expand(head(eta, size_), parameters_, {out, {}, {}, {}});
    fill_rows(out, [&](auto i) {
      const double distance = (mode_[i] - mean_[i]) + widths * width_[i];  // eta may round it away
      return out[i] - precision_[i] / 2 * distance * distance;
    });
  }

  Slices& slices_;
  std::span<const double> parameters_;
  std::size_t size_;
  bool has_units_;
  RowBlock mean_, precision_, mode_, width_;
};

}  // namespace

void add_log_gain_of_integral(Slices& slices, std::span<const double> family_parameters,
                              std::span<const Cavity> cavities, bool has_units,
                              std::span<double> out) {
  RowIntegrands(slices, family_parameters, cavities, has_units).add_gain(out);
}

}  // namespace filbert
