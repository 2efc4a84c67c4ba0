#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/mesh.h"
#include "filbert/run_options.h"
#include "filbert/sparse_matrix.h"
#include "filbert/term.h"

// The built-in terms, and the designs that join them to rows of data. Every function throws
// InputError for arguments that it cannot use. Unlike a pattern, a symmetric matrix is given whole
// here. An `adjacency` has each edge in both directions and no loops; its weights are ignored.

namespace filbert::terms {

// Independent effects. Parameter: sd.
TermPointer iid(int levels);

// A vector of effects for each level: effect = level * components.size() + component. Parameters:
// "sd" for the component "Intercept" and "<x>.sd" for another; then "cor(<x>,<y>)" if correlated.
TermPointer slopes(int levels, const std::vector<std::string>& components, bool correlated = true);

// An intrinsic autoregression. Each connected component sums to zero, and the geometric mean of its
// variances is sd^2. A lone node is Normal(0, sd). Parameter: sd.
TermPointer icar(const SparseMatrix& adjacency, const Ordering& ordering = {},
                 const RunOptions& run = {});
// sd * (sqrt(1 - mix) * independent + sqrt(mix) * icar). Parameters: sd, mix.
TermPointer bym2(const SparseMatrix& adjacency, const Ordering& ordering = {},
                 const RunOptions& run = {});
// The precision ((1 - mix) I + mix Laplacian) / sd^2. Parameters: sd, mix.
TermPointer leroux(const SparseMatrix& adjacency, const Ordering& ordering = {});

// Random walks over increasing times, scaled like icar. A `period` above 0 closes the walk into a
// ring; otherwise rw2 leaves its straight line to the model, as "slope". Parameter: sd.
TermPointer rw1(std::span<const double> times, double period = 0);
TermPointer rw2(std::span<const double> times, double period = 0);
// A stationary autoregression over increasing times, with correlation rho^gap. rho may be negative
// only if all gaps are whole and one is odd. Parameters: sd, rho.
TermPointer ar1(std::span<const double> times);

struct MaternOptions {
  // Adds the parameters ratio and angle. The range is `ratio` times as long in the direction
  // `angle`, in degrees anticlockwise from the x axis, as across it; `range` is the geometric mean.
  bool anisotropic = false;
  // Empty, or for each triangle whether it is a barrier, where the range is only a fraction of that
  // elsewhere (Bakka and others 2019).
  std::vector<bool> barrier = {};  // NOLINT(readability-redundant-member-init): optional
  double barrier_fraction = 0.01;
  // A reason to distrust the coordinates, which every fit then reports.
  std::string doubt = {};  // NOLINT(readability-redundant-member-init): optional
};
// A Matern field of smoothness 1, with an effect for each vertex. The default prior of the range
// refers to `extent`, by default that of the largest of the sites' sampled_areas. That, and the
// check that the mesh is fine enough, use the whole mesh if there are no sites. Parameters: sd,
// range.
TermPointer matern(const Mesh& mesh, std::span<const Point> sites = {},
                   const Ordering& ordering = {}, std::optional<double> extent = {},
                   const MaternOptions& options = {});

// A fixed matrix, times sd^2 or over it. The covariance is dense, row by row, and may be singular,
// or indefinite by as much as the rounding of its entries explains. Parameter: sd.
TermPointer known_precision(const SparseMatrix& precision, const Ordering& ordering = {});
TermPointer known_covariance(int size, std::span<const double> covariance,
                             const RunOptions& run = {});

// The separable product of two of the terms above, except slopes and bym2. It obeys each factor's
// constraints along that factor. effect = first's effect * second's effects + second's effect.
// Parameters: sd, and then the others of each; where two would clash, `names` goes before them.
//
// With `slopes`, the line of an rw2 varies along the other factor too, with the further parameter
// "slope.sd". Two rw2 have "<name>.slope.sd" for each line, and leave the lines' product to the
// model, as "slope".
TermPointer kron(const TermPointer& first, const TermPointer& second,
                 const std::array<std::string, 2>& names = {"first", "second"}, bool slopes = true);

// Independent copies that share their parameters: effect = copy * term's effects + term's effect.
// The labels name the copies' lines. Its NewLevels have two factors: the copies, and the term.
TermPointer replicate(const TermPointer& term, const std::vector<std::string>& labels);

// Whether a term leaves its level to the model's intercept, as icar and the walks do. If a
// covariate multiplies such a term (scale_rows), the covariate's average effect needs a
// coefficient: with_average adds the line "average" for that, which is 1 at every effect.
bool sums_to_zero(const Term& term);
TermPointer with_average(const TermPointer& term);

// A Gaussian vector of the user's own. Threads call the functions at once, and an exception from
// one stops the fit. A value that is not finite only rejects those parameters.
struct GmrfSpec {
  template <typename Result>
  using Function = std::function<Result(std::span<const double> parameters)>;

  std::vector<Parameter> parameters;
  Function<double> log_prior;  // of the parameters that have no prior of their own

  // The precision, positive definite where the constraints hold. Its rows need not be sorted.
  Function<SparseMatrix> precision;
  // Or instead, sum(weights[k] * matrices[k]).
  std::vector<SparseMatrix> matrices;
  Function<std::vector<double>> weights;

  // The rest are optional.
  Function<std::vector<double>> mean;
  Function<std::vector<SparseMatrix>> precision_gradient;  // one for each parameter
  std::optional<SparseMatrix> pattern;  // by default, the entries found near the initial values
  std::optional<SparseMatrix> constraints;
  double difference_step = 1e-5;  // relative, for the derivatives that are not given
  bool check_initial = true;      // refuse a term that is improper at its initial values
  Ordering ordering;
};
TermPointer gmrf(GmrfSpec spec);

// Row i has a 1 in column codes[i].
SparseMatrix level_design(std::span<const int> codes, int levels);
// Row i interpolates linearly between the increasing knots on either side of values[i]. Beyond the
// ends it continues the last segment, or wraps around if `period` is above 0.
SparseMatrix interpolation_design(std::span<const double> values, std::span<const double> knots,
                                  double period = 0);
// The Kronecker product of each row of `first` with that of `second`: the design of kron, of
// replicate (copies first) and of slopes (levels first).
SparseMatrix row_kronecker(const SparseMatrix& first, const SparseMatrix& second);
// Multiplies each row by a covariate, for an effect that varies a coefficient.
SparseMatrix scale_rows(SparseMatrix design, std::span<const double> by);

}  // namespace filbert::terms
