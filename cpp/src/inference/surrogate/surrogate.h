#pragma once

#include <array>
#include <functional>
#include <limits>
#include <vector>

#include "filbert/nuts.h"
#include "filbert/random.h"
#include "inference/surrogate/frame.h"
#include "inference/surrogate/warp.h"

namespace filbert {

// What has been seen of a log density that is costly to evaluate.
struct Sightings {
  struct Change {
    Vector from;
    Vector to;
    double rise;
  };
  struct Slope {
    Vector at;
    Vector gradient;
    double weight;
  };
  std::vector<Change> changes;
  std::vector<Slope> slopes;
};

// A cheap stand-in for log p(theta | y): a standard normal in a frame, with polynomial tails, plus
// a polynomial correction fitted by least squares. The correction sees squashed coordinates and is
// clipped to the range that was seen, so it cannot invent a mode far from its data.
class Surrogate final : public Density {
 public:
  // Noisy sightings, as a sampler makes, get heavier tails and support fewer terms.
  enum class Data : bool { kExact, kNoisy };

  // `frame` is of the warped coordinates.
  Surrogate(Warp warp, Frame frame, const Sightings& sightings, Data data);
  // The one that fits best, of those with some of the elements warped as in `full`.
  static Surrogate with_best_warp(const Warp& full,
                                  const std::function<Frame(const Warp&)>& frame_for,
                                  const Sightings& sightings, Data data);

  // `gradient` may be empty. It uses scratch space, so each thread needs its own copy.
  double log_density(std::span<const double> theta, std::span<double> gradient) override;

  // Independent Metropolis steps, proposed in the warped coordinates. They cross a bent ridge at
  // once.
  void hop(Vector& theta, Random& random);
  // Evenly spread points, weighted by the density. Their mass is its normalising constant.
  // A `power` below 1 flattens the density first.
  Cloud integrate(int count, double power = 1);

 private:
  using Monomial = std::array<int, 4>;  // indices into `squashed_`, whose last element is 1

  void choose_monomials(std::size_t most);
  void fit(const Sightings& sightings, Data data);
  // Sets the coordinates that the rest read, and returns the log density without its correction.
  double locate(std::span<const double> theta);
  [[nodiscard]] double correction() const;
  [[nodiscard]] double product(const Monomial& monomial) const;
  void add_slopes(const Monomial& monomial, double factor, Vector& slopes) const;

  Warp warp_;
  Frame frame_;
  double core_;    // where the tails begin along each axis
  double squash_;  // the bound of the squashed coordinates
  std::vector<Monomial> monomials_;
  Vector coefficients_;
  double lowest_ = -std::numeric_limits<double>::infinity();
  double highest_ = std::numeric_limits<double>::infinity();

  double misfit_ = std::numeric_limits<double>::infinity();  // the sum of squared residuals

  Vector warped_;
  Vector warp_slopes_;
  Vector tail_slopes_;
  Vector w_;
  Vector base_slopes_;
  Vector squashed_;
  Vector squash_slopes_;
  Vector slopes_;
};

}  // namespace filbert
