#pragma once

#include "inference/exact/guide.h"
#include "inference/exact/stations.h"
#include "inference/exact/territory.h"

// Let x = g(theta, z) turn standard normals z into a draw from the guide q(x | theta). The density
//
//     Normal(z; 0, I) * weight(theta, z),   weight = p(theta, x, y) / q(x | theta)
//
// gives (theta, x) the true posterior, whatever the guide. The better the guide, the less the
// weight depends on z; for a quadratic family it does not at all. Where there are several
// modes, the weight includes the share of one of them.

namespace filbert {

// That weight at one theta, as a function of z.
class GuidedTarget {
 public:
  GuidedTarget(const Problem& problem, const Territory& territory, int threads, Progress& progress);

  // From the next move on. They may be null, and must outlive their use.
  void use(const Stations* stations) { stations_ = stations; }
  // One factorisation, unless theta is near a station. False if theta is impossible.
  [[nodiscard]] bool move_to(const Guide& guide, const Vector& theta, const Settings& settings);

  [[nodiscard]] bool depends_on_noise() const {
    return !problem_.quadratic() || stations_ != nullptr;
  }
  [[nodiscard]] int noise_size() { return gaussian_.hessian.gaussian().noise_size(); }

  void draw(const Vector& noise, Vector& x);
  // The log weight, with all constants. Unless it is free of the noise, it also draws x.
  double log_weight(const Vector& noise, Vector& x);
  // The gradient of the log weight. It overwrites x.
  void gradient(const Vector& noise, Vector& x, Vector& result);
  // The move of the noise that moves x by this much. Not for use with stations.
  void noise_for(const Vector& move, Vector& result);

 private:
  bool move_by_factor(const Guide& guide);
  double energy_of(const Vector& x);
  double kernel_at(const Vector& x, const Vector* rows, bool with_slopes);

  const Problem& problem_;
  const Territory& territory_;
  int threads_;
  Vector theta_;
  Settings settings_;
  GuideGaussian gaussian_;
  const Stations* stations_ = nullptr;
  const Station* station_ = nullptr;  // in place of the factor, with `gaussian_.mean` and `scales_`
  Vector scales_;
  ConditionalGaussian::Scratch for_station_;
  Vector projected_;
  double base_ = 0;  // the part of the log weight that is free of the noise
  Vector rows_;
  Vector eta_;
  Vector slopes_;
  Vector scratch_;
  Vector w_;
};

}  // namespace filbert
