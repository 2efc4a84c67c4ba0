#pragma once

#include <optional>
#include <span>

#include "latent/observed.h"
#include "latent/structure.h"

// With one Gaussian predictor, W is always a multiple of the rows' precisions P. So the likelihood
// depends on x only through the sum of squares r'P r of its residuals, and that through A'P A.

namespace filbert {

// Blocks of a matrix shaped like H.
struct HessianBlocks {
  Vector values;  // on the pattern
  Matrix cross;
  Matrix corner;
};

// Immutable, and shared by all threads.
struct RowSums {
  // Empty for any other model. `parameters` are possible values of the family's.
  static std::optional<RowSums> of(const Design::Structure& structure, const Observed& observed,
                                   std::span<const double> parameters, bool has_noise);

  HessianBlocks gram;  // A'P A
  Vector precisions;
  int counted_row = 0;  // one whose precision is not 0

  // Whether a product with the Gram matrix is cheaper than a pass over the rows. The rest is only
  // for then.
  bool spare_the_rows = false;
  Vector targets;  // what A x aims at
  Vector pull;     // A'P targets
  Vector diagonal;
  double constant = 0;  // what the rows' kernels add up to, beyond as many of the counted row's
};

// The likelihood's kernel as a function of x, for sums that spare the rows. One for each worker.
class SummedRows {
 public:
  SummedRows(const Design::Structure& structure, const Observed& observed, const RowSums& sums,
             int threads);

  // `gradient` may be null.
  double kernel(const Vector& x, std::span<const double> parameters, Vector* gradient);
  // W over P.
  [[nodiscard]] double weight(std::span<const double> parameters) const;
  // Adds the slopes in the parameters of the kernel's mean, over a Gaussian about x whose
  // covariance has these blocks.
  void add_slopes(const Vector& x, std::span<const double> parameters,
                  std::span<const double> values, const Matrix& cross, const Matrix& corner,
                  std::span<double> gradient);
  void multiply(const Vector& x, Vector& result) const;  // by A'P A

 private:
  double squares(const Vector& x);
  void sum_about(const Vector& x);

  const Design::Structure& structure_;
  const ObservedFactor& observed_;
  const RowSums& sums_;
  int threads_;

  // The sums about a nearby x, which keep their digits.
  Vector origin_;
  Vector pull_at_origin_;
  double squares_at_origin_ = 0;
  Vector move_;
  Vector pull_;  // A'P r, at the last x
};

}  // namespace filbert
