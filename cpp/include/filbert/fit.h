#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/model.h"
#include "filbert/nuts.h"
#include "filbert/run_options.h"
#include "filbert/summary.h"

// Fitting a latent Gaussian model. A Fit is plain data, so it can be stored or sent elsewhere.
// Matrices are flat and row-major.

namespace filbert {

enum class Method : std::uint8_t {
  kNuts,    // Markov chains
  kNested,  // deterministic integration over the hyperparameters
  kMode,    // hyperparameters held at their posterior mode
  kMl,      // maximum (Laplace) likelihood
  kPrior,   // independent draws from the prior, in one chain
};

struct FitOptions {
  Method method = Method::kNuts;
  RunOptions run;
  NewtonOptions newton;
  bool summarise_effects =
      true;  // false saves the work and memory, and leaves Fit::draws.latent out

  int draws = 1000;  // for each chain
  int chains = 4;
  std::optional<int> warmup;  // for each chain; by default it grows with the hyperparameters
  bool exact = true;          // false samples the Laplace marginal
  double target_accept = 0.8;
  int max_depth = 10;
  std::optional<double> step_size;         // the first one tried
  std::int64_t latent_bytes = 1LL << 30U;  // latent draws are thinned to fit

  bool reml = false;
  bool intervals = true;  // for kMl: false leaves those of the hyperparameters to with_intervals
};

// Joint draws. Draw k of the latent vector goes with draw k * thinning of everything else.
struct Draws {
  int chains = 0;
  int count = 0;  // for each chain
  int thinning = 1;
  std::vector<double> coefficients;  // chain, draw, Design::coefficient_names()
  std::vector<double> parameters;    // chain, draw, Design::parameter_names()
  std::vector<double> latent;        // chain, kept draw, each term's u in turn
  std::vector<double> undetermined;  // as in the fit's Approximation

  [[nodiscard]] int kept() const { return (count + thinning - 1) / thinning; }
};

// The search for the mode of theta.
struct Pilot {
  std::vector<double> mode;
  std::vector<double> covariance;
  std::vector<double> inverse_metric;  // the one that sampling ended with, or else `covariance`
  int evaluations = 0;
};

// What the search for modes did, and what the method then chose.
struct SearchReport {
  // For each mode, the one that matters most first.
  std::vector<double> heights;  // the log density of theta, or for kMl the log likelihood
  std::vector<double> masses;   // shares of the posterior; for kMl, NaN
  std::vector<double> places;   // mode, Fit::names
  // For each start: what it was, the mode that it led to (or -1), and its cost.
  std::vector<std::string> starts;
  std::vector<int> start_modes;
  std::vector<int> start_evaluations;
  std::vector<std::string> choices;  // designs, retries and starts left out, as sentences
};

// The marginals of the effects (each term's in turn) or the coefficients, as mixtures of skewed
// normals.
struct EffectMarginals {
  std::vector<double> weights;  // of the components
  std::vector<double> mean;     // component, effect
  std::vector<double> sd;
  std::vector<double> skewness;
};

// What it takes to make draws from a fit that has no chains.
struct Approximation {
  std::vector<double> points;  // point, theta
  std::vector<double> weights;
  std::vector<double> samples;       // kNested: more finely spread values of theta, of equal weight
  std::vector<double> coefficients;  // their estimates
  std::vector<double> parameters;    // Design::parameter_names(), at the mode
  std::vector<double> latent;        // the posterior mean, or for kMl the conditional mode
  // For kNested, where x may have several modes: each mode's working x, and each point's mode.
  std::vector<double> modes;
  std::vector<int> point_modes;
  // For kMl, which holds aliased coefficients at 0: direction, coefficient. The data say nothing
  // along these, so only a contrast that is orthogonal to all of them has an estimate.
  std::vector<double> undetermined;
  // For intervals at other levels. kNested and kMode have the first, and kNested the second: the
  // quantiles of the free hyperparameters at evenly spaced normal scores (score, parameter).
  EffectMarginals coefficient_marginals;
  std::vector<double> quantiles;
};

// For kMl: the maximum in the search's own coordinates, from which intervals and draws start.
struct Peak {
  std::vector<double> anchor;  // what defines the coordinates
  std::vector<double> point;
  std::vector<double> curvature;
  double height = 0;
  bool lacks_intervals = false;  // the hyperparameters' limits are still NaN
};

// For kMl: the restricted likelihood's view of the coefficients, which tests and intervals use.
struct SmallSample {
  std::vector<double> covariance;
  std::vector<double> covariance_slopes;  // theta, coefficient, coefficient
  std::vector<double> theta_covariance;
  std::vector<double> step;  // in theta, to where variances at 0 would go if they could; or empty
  std::vector<double> inflation;  // added to `covariance` for the error in theta; or empty
};

struct Fit {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  Method method = Method::kNuts;
  bool exact = false;
  bool reml = false;
  std::vector<std::string> names;  // the coefficients, and then the free hyperparameters
  std::vector<Summary> summary;    // one for each name, at kDefaultLevel
  std::vector<double> covariance;  // of the coefficients
  std::vector<Finding> findings;
  Pilot pilot;
  SearchReport search;

  double log_evidence = kNone;        // Bayesian fits
  double log_evidence_error = kNone;  // its standard error, for kNuts and kNested
  double log_likelihood = kNone;      // kMl
  double aic = kNone;
  double bic = kNone;

  Draws draws;                       // kNuts and kPrior; for the other methods see make_draws
  std::vector<NutsStats> stats;      // kNuts: chain, draw
  EffectMarginals effect_marginals;  // empty if `draws` holds every latent draw
  Approximation approximation;
  SmallSample small_sample;
  Peak peak;

  // No finding is serious.
  [[nodiscard]] bool converged() const;
};

// Throws FitError if no fit can be made.
Fit fit(const Model& model, const FitOptions& options = {});

// Adds the profile intervals of the hyperparameters to a fit by kMl that was made without them.
Fit with_intervals(const Model& model, Fit fit, const FitOptions& options = {});

// Fit::summary with intervals at any level. For kMl it profiles the likelihood again, unless the
// fit has no intervals and `options.intervals` is false.
std::vector<Summary> summarise(const Model& model, const Fit& fit, double level,
                               const FitOptions& options = {});

// A summary for each effect of one term, by its position in ModelSpec::terms.
std::vector<Summary> summarise_effects(const Design& design, const Fit& fit, int term,
                                       const RunOptions& run = {}, double level = kDefaultLevel);

// The summary of dot(weights, coefficients). Throws InputError if that is undetermined.
Summary contrast(const Fit& fit, std::span<const double> weights, double level = kDefaultLevel);

// One chain of independent joint draws from a fit by kNested, kMode or kMl: `options.draws` of
// them, with the latent ones thinned to `options.latent_bytes`.
Draws make_draws(const Model& model, const Fit& fit, const FitOptions& options);

// The effects of one term, lines included, for one value of the whole latent vector.
void term_effects(const Design& design, int term, std::span<const double> latent,
                  std::span<const double> coefficients, std::span<double> effects);

}  // namespace filbert
