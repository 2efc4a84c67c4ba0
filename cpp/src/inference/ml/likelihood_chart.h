#pragma once

#include <functional>
#include <span>
#include <vector>

#include "inference/ml/covariance_block.h"
#include "inference/ml/fold.h"

namespace filbert {

// A function of the search's point, on a scale where its profile likelihood is nearly quadratic.
struct Measure {
  Span span;
  std::function<double(const Vector& point)> of;
  int first;  // the coordinates that it depends on
  int count;

  [[nodiscard]] Vector gradient(const Vector& point) const;
};

// The coordinates t of maximum likelihood, one for each element of theta: a CovarianceBlock's where
// there is one, and otherwise a Fold's. A point may go on with held coefficients, which pass
// through untouched.
class LikelihoodChart {
 public:
  // With an `anchor` from `saved_anchor`, it is that chart again.
  explicit LikelihoodChart(const Problem& problem, std::span<const double> anchor = {});

  [[nodiscard]] int size() const { return static_cast<int>(folds_.size()); }
  [[nodiscard]] const std::vector<CovarianceBlock>& blocks() const { return blocks_; }
  [[nodiscard]] const CovarianceBlock* block_of(int k) const;  // or null
  [[nodiscard]] bool has_matrices() const;
  [[nodiscard]] Span span(int k) const;
  [[nodiscard]] double reach(int k) const;  // the longest sensible step

  [[nodiscard]] Vector point(const Vector& theta) const;
  [[nodiscard]] Vector theta(const Vector& t) const { return theta(t, problem_->hyper); }
  // For the same model with other priors, which may keep a term in the user's basis.
  [[nodiscard]] Vector theta(const Vector& t, const Hyperparameters& hyper) const;
  [[nodiscard]] Matrix jacobian(const Vector& t, const Hyperparameters& hyper) const;
  // Turns the evaluator's gradient in theta into that in t.
  void pullback(const Laplace& laplace, const Vector& t, Vector& gradient) const;

  // See CovarianceBlock.
  void anchor(const Laplace& laplace, Maximum& at);
  [[nodiscard]] std::vector<double> saved_anchor() const;

  // Reflects a maximum into the spans, and puts it exactly on any fold that it cannot be told from.
  // Returns the sign of each coordinate's reflection.
  Vector settle(Maximum& at) const;
  // The slope on a fold is zero, so a search that started there would never leave. This is a
  // settled point, moved a little way off any fold that it is near.
  [[nodiscard]] Vector off_folds(const Maximum& at) const;

  [[nodiscard]] Measure coordinate(int k) const;
  // For the free hyperparameter k as it is reported: its measure, and its value at one of those.
  // The measure refers to this chart. That of an angle is continuous around the point `peak`.
  [[nodiscard]] Measure parameter(int k, const Vector& peak) const;
  [[nodiscard]] double value(int k, double measured) const;

 private:
  [[nodiscard]] bool is_mixed_correlation(int k) const;
  [[nodiscard]] double constrained(int k, const Vector& theta) const;

  const Problem* problem_;
  std::vector<Fold> folds_;  // unused where there is a block
  std::vector<CovarianceBlock> blocks_;
};

}  // namespace filbert
