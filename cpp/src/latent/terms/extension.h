#pragma once

#include <memory>
#include <span>
#include <vector>

#include "filbert/term.h"
#include "sparse/conditional_gaussian.h"

namespace filbert::terms {

// An extension that is linear in the fitted effects and in standard normal noise. A product of
// terms extends one factor by giving it noise that is correlated along the other.
class LinearExtension : public Extension {
 public:
  [[nodiscard]] virtual int noise_size() const = 0;
  virtual void move_to(std::span<const double> parameters) = 0;
  virtual void apply(std::span<const double> fitted, std::span<const double> noise,
                     std::span<double> extended) = 0;

  // A term's lines are in its null space, so they carry on by themselves and need no care.
  void draw(std::span<const double> parameters, std::span<const double> lines,
            std::span<const double> fitted, Random& random, std::span<double> extended) final;

 private:
  std::vector<double> noise_;
};

// Whether there is any new level, in any factor.
bool has_new(const NewLevels& levels);
// Throws InputError unless these are the levels of a product of two terms.
void check_two_factors(const NewLevels& levels);

// The extension by no new levels.
std::unique_ptr<LinearExtension> keep_fitted(int size);

// Extends a Markov term through `grid`, the same term on its fitted and new knots together.
// `sources` holds the fitted effect at each knot, or -1 at a new one, and `reach` interpolates from
// the knots to the new levels.
std::unique_ptr<LinearExtension> condition_on_fitted(int fitted_size, TermPointer grid,
                                                     std::vector<int> sources, SparseMatrix reach);

// Draws a term's effects from its prior.
class PriorDraw {
 public:
  explicit PriorDraw(TermPointer term);

  [[nodiscard]] int noise_size() const { return gaussian_.noise_size(); }
  void move_to(std::span<const double> parameters);
  void draw(std::span<const double> noise, std::span<double> effects);

 private:
  TermPointer term_;
  std::unique_ptr<Precision> precision_;
  GaussianStructure structure_;
  ConditionalGaussian gaussian_;
  std::vector<double> values_;
  std::vector<double> mean_;
  std::vector<double> latent_;
};

}  // namespace filbert::terms
