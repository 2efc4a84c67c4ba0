#pragma once

#include <memory>
#include <vector>

#include "inference/exact/station.h"
#include "inference/job.h"

namespace filbert {

// Where a factorisation costs far more than a draw, stations cover the much-visited part of theta.
// Elsewhere each theta has its own factor. Immutable, and shared by all chains.
class Stations {
 public:
  // What the chains are about to do.
  struct Workload {
    double draws;
    double passes;  // over the rows and the factor, in each sweep
  };

  // Whether a factor is costly enough for them to be tried.
  static bool may_pay(const Problem& problem, double passes);
  // Null unless they would give more effective draws for the work. `visits` are evenly weighted
  // values of theta, the likeliest first.
  static std::shared_ptr<const Stations> if_they_pay(Job& job, const Guide& guide,
                                                     const Frame& frame, const Matrix& visits,
                                                     Workload load, Random& random);

  // The one that suits theta best, or null if none is close enough.
  [[nodiscard]] const Station* at(const Vector& theta) const;
  [[nodiscard]] int size() const { return static_cast<int>(stations_.size()); }
  // For each draw. More than one pays where sweeps have become so cheap.
  [[nodiscard]] int sweeps() const { return sweeps_; }

 private:
  int sweeps_ = 1;
  double tolerance_ = 0;
  std::vector<std::unique_ptr<Station>> stations_;
};

}  // namespace filbert
