#pragma once

#include <span>
#include <vector>

#include "inference/job.h"

namespace filbert {

// From this R-hat on, the chains disagree.
inline constexpr double kHighestRHat = 1.01;

// The lower of a summary's effective sample sizes, for its centre and for its interval.
double fewest_effective(const Summary& summary);

// Sizes `draws`, thinning the latent ones to the options' budget. Throws FitError if they cannot
// fit.
void allocate_draws(const Design::Structure& structure, const FitOptions& options, int chains,
                    Draws& draws);
// Stores one joint draw, given the natural values of all parameters and x.
void store_draw(const Design::Structure& structure, int chain, int draw,
                std::span<const double> parameters, const Vector& x, Draws& draws);
// From the fit's draws, about the means in its summary.
std::vector<double> coefficient_covariance(const Fit& fit);

// Collects the chains' draws into a fit. Different chains may record at the same time.
class Recorder {
 public:
  explicit Recorder(Job& job);

  // Forgets all draws.
  void restart();
  // A chain's draws may come in any order.
  void record(int chain, int draw, const Vector& theta, const Vector& x, const NutsStats& stats);
  // Writes the summary of the coefficients and hyperparameters.
  void summarise();
  // Writes the rest, and notes any sign that the chains have not mixed.
  void finish();

 private:
  // Where latent draws are thinned, the effects' first three moments still use every draw.
  struct PowerSums {
    Vector origin;  // the chain's first draw, which keeps the sums from cancelling
    Vector first;
    Vector second;
    Vector third;
    Vector effects;
  };
  void record_effect_moments();
  void note_poor_mixing();

  Job& job_;
  std::vector<PowerSums> sums_;
};

}  // namespace filbert
