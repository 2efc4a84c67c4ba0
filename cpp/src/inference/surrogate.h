#pragma once

#include <array>
#include <limits>
#include <vector>

#include "filbert/nuts.h"
#include "inference/frame.h"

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

  Surrogate(Frame frame, const Sightings& sightings, Data data);

  // `gradient` may be empty. It uses scratch space, so each thread needs its own copy.
  double log_density(std::span<const double> theta, std::span<double> gradient) override;

  [[nodiscard]] const Frame& frame() const { return frame_; }
  // Evenly spread points, weighted by the density. Their mass is its normalising constant.
  Cloud integrate(int count);

 private:
  using Monomial = std::array<int, 4>;  // indices into `squashed_`, whose last element is 1

  void choose_monomials(std::size_t most);
  void fit(const Sightings& sightings, Data data);
  void locate(std::span<const double> theta);
  double base(double& slope) const;
  [[nodiscard]] double product(const Monomial& monomial) const;
  void add_slopes(const Monomial& monomial, double factor, Vector& slopes) const;

  Frame frame_;
  double core_;    // the squared radius at which the tails begin
  double squash_;  // the bound of the squashed coordinates
  std::vector<Monomial> monomials_;
  Vector coefficients_;
  double lowest_ = -std::numeric_limits<double>::infinity();
  double highest_ = std::numeric_limits<double>::infinity();

  Vector w_;
  Vector squashed_;
  Vector squash_slopes_;
  Vector slopes_;
};

}  // namespace filbert
