#include "latent/trimmed_regression.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/random.h"
#include "latent/normal_equations.h"

namespace filbert {
namespace {

// With a fifth of the rows astray and five coefficients, all of these fail once in a hundred.
constexpr int kRandomSubsets = 12;
constexpr int kConcentrations = 2;
// The last fit takes back the rows within this many median residuals: 2.5 sds of normal noise.
constexpr double kNearEnough = 3.7;
// A fit whose median residual is this many times the best one's has found no pattern of its own.
constexpr double kRivalSpread = 2;
// The fits are part of the model, not of a run, so no user's seed may change them.
constexpr std::uint64_t kSubsetSeed = 1;

struct TrimmedFit {
  Vector move;
  double spread;  // the median size of a residual
};

class Trimmer {
 public:
  Trimmer(const Problem& problem, const FactorRows& factor, const Vector& eta)
      : weights_(problem.observed.weights_of_rows(factor, 1)),
        equations_(problem.structure),
        target_(problem.observed.starts() - eta) {
    for (int j = 0; j < problem.structure.fixed.size(); ++j)
      size_ += problem.segment_of_coefficient(j) == factor.first_segment ? 1 : 0;
    for (int row = 0; row < eta.size(); ++row) {
      if (weights_[row] > 0) counted_.push_back(row);
    }
  }

  [[nodiscard]] bool has_spare_rows() const {
    return size_ > 0 && std::ssize(counted_) > 2 * size_ + 2;
  }

  TrimmedFit from_all_rows() { return concentrate(fit(weights_)); }

  // From the half of the rows with the least leverage, which a few random projections measure.
  TrimmedFit from_central_rows(Random& random) {
    constexpr int kProjections = 4;
    Vector leverage = Vector::Zero(target_.size());
    Vector noise(target_.size());
    const bool factorised = equations_.factorize(weights_);
    for (int count = 0; factorised && count < kProjections; ++count) {
      random.fill_normal(as_span(noise));
      leverage += equations_.rows_of(equations_.solve(noise.cwiseProduct(weights_.cwiseSqrt())))
                      .cwiseAbs2();
    }
    return concentrate(fit(within(leverage, median(leverage))));
  }

  TrimmedFit from_subset(Random& random) {
    Vector chosen = Vector::Zero(target_.size());
    for (int k = 0; k <= size_; ++k) chosen[counted_[random() % counted_.size()]] = 1;
    return concentrate(fit(chosen));
  }

  void take_back_near_rows(TrimmedFit& found) {
    found.move = fit(within((target_ - found.move).cwiseAbs(), kNearEnough * found.spread));
  }

 private:
  Vector fit(const Vector& weights) {
    if (!equations_.factorize(weights)) return Vector::Zero(target_.size());
    return equations_.rows_of(equations_.solve(weights.cwiseProduct(target_)));
  }

  [[nodiscard]] Vector within(const Vector& sizes, double limit) const {
    return (sizes.array() <= limit).select(weights_, 0);
  }

  // A little above it, since the coefficients can fit their own number of rows exactly.
  [[nodiscard]] double median(const Vector& sizes) const {
    std::vector<double> values(counted_.size());
    std::ranges::transform(counted_, values.begin(), [&](int row) { return sizes[row]; });
    const auto middle = values.begin() + (std::ssize(values) + size_) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  }

  TrimmedFit concentrate(Vector move) {
    for (int count = 0;; ++count) {
      const Vector sizes = (target_ - move).cwiseAbs();
      const double spread = median(sizes);
      if (count == kConcentrations) return {std::move(move), spread};
      move = fit(within(sizes, spread));
    }
  }

  Vector weights_;
  int size_ = 0;
  NormalEquations equations_;
  Vector target_;
  std::vector<int> counted_;
};

}  // namespace

std::vector<Vector> trimmed_regressions(const Problem& problem, int factor, const Vector& eta,
                                        int most) {
  Trimmer trimmer(problem, problem.layout.factors[factor], eta);
  if (!trimmer.has_spare_rows()) return {};
  Random random(kSubsetSeed);
  std::vector<TrimmedFit> fits{trimmer.from_all_rows(), trimmer.from_central_rows(random)};
  for (int count = 0; count < kRandomSubsets; ++count) fits.push_back(trimmer.from_subset(random));
  std::ranges::stable_sort(fits, {}, &TrimmedFit::spread);

  std::vector<Vector> moves;
  for (TrimmedFit& found : fits) {
    if (std::ssize(moves) == most || found.spread > kRivalSpread * fits[0].spread) break;
    trimmer.take_back_near_rows(found);
    const auto differs = [&](const Vector& other) {
      return (other - found.move).lpNorm<Eigen::Infinity>() > kNearEnough * found.spread;
    };
    if (std::ranges::all_of(moves, differs)) moves.push_back(std::move(found.move));
  }
  return moves;
}

}  // namespace filbert
