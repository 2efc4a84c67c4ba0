#include "inference/search/small_basis.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/text.h"

// A smooth has three times as many effects as coefficients along each axis. Each row joins the bin
// of the effect that it leans on most. If the basis is large enough, a bin's residuals sum to no
// more than noise, and the squares of the standardised sums add up to less than a chi-square.

namespace filbert {
namespace {

constexpr double kNormalQuantile = 3.09;  // a false alarm in at most 1 of 1,000 fits
// A pattern that makes up less of the residuals' variance leaves the rest of a fit much as it is.
constexpr double kSeriousShare = 0.2;

struct ResidualBin {
  double sum = 0;
  double squares = 0;
  double information = 0;
};

struct LeftoverPattern {
  double chi_square = 0;
  double bins = 0;
  double rows = 0;

  // By Wilson and Hilferty's approximation.
  [[nodiscard]] bool is_significant() const {
    const double variance = 2 / (9 * bins);
    return std::cbrt(chi_square / bins) > 1 - variance + kNormalQuantile * std::sqrt(variance);
  }
  [[nodiscard]] double share() const { return (chi_square - bins) / (rows - bins); }
};

// `first` and `second` are the derivatives of each row's log likelihood.
LeftoverPattern leftover_pattern(const SparseMatrix& design, const Vector& first,
                                 const Vector& second) {
  LeftoverPattern pattern;
  std::vector<ResidualBin> bins(design.columns);
  ResidualBin all;
  for (int row = 0; row < design.rows; ++row) {
    int largest = design.starts[row];
    double multiplier = 0;  // 1, or the covariate of a varying coefficient
    for (int at = largest; at < design.starts[row + 1]; ++at) {
      multiplier += design.values[at];
      if (std::abs(design.values[at]) > std::abs(design.values[largest])) largest = at;
    }
    const double score = multiplier * first[row];
    if (score == 0) continue;
    ++pattern.rows;
    for (ResidualBin* bin : {&bins[design.indices[largest]], &all}) {
      bin->sum += score;
      bin->squares += score * score;
      bin->information -= multiplier * multiplier * second[row];
    }
  }
  // The model's variance is too low where the noise is uneven, and the residuals' own where events
  // are rare. Neither is to pass for a pattern.
  const double dispersion = all.information > 0 ? all.squares / all.information : 0;
  for (const ResidualBin& bin : bins) {
    if (bin.squares == 0) continue;
    ++pattern.bins;
    pattern.chi_square += bin.sum * bin.sum / std::max(bin.squares, dispersion * bin.information);
  }
  return pattern;
}

}  // namespace

void check_bases(Job& job) {
  bool at_mode = false;
  for (const ModelTerm& term : job.problem.structure.spec.terms) {
    const TermLayout& layout = term.term->layout();
    for (const std::string& note : layout.notes)
      job.note(text("The term '", term.name, "': ", note), false);
    if (!layout.refinable) continue;
    if (job.laplace.finder.summed) job.laplace.keep_rows();
    at_mode = at_mode || std::isfinite(job.laplace.log_marginal(job.fit.pilot.mode));
    if (!at_mode) continue;
    const JointPoint& mode = job.laplace.mode();
    const LeftoverPattern pattern = leftover_pattern(term.design, mode.first, mode.second);
    if (pattern.bins == 0 || !pattern.is_significant()) continue;
    job.note(text("The basis of '", term.name, "' may be too small: a pattern along it makes up ",
                  std::max(1L, std::lround(100 * pattern.share())),
                  "% of the residuals' variance. Raise k, take the logarithm of a very skewed "
                  "covariate, or add a term for correlated noise."),
             pattern.share() > kSeriousShare);
  }
}

}  // namespace filbert
