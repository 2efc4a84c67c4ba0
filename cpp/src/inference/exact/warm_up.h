#pragma once

#include <cstddef>
#include <optional>

#include "inference/exact/chain_pool.h"
#include "inference/search/modes.h"

namespace filbert {

// Tunes the exact chains in rounds. After each, the chains pool what they saw, and all take up the
// same new frame, guide, surrogate and steps.
class WarmUp {
 public:
  WarmUp(Job& job, const Mode& mode, ChainPool& pool, Random random);

  void run();
  // After draws that mixed poorly: learns from them, and makes each draw this much more work.
  void resume(double more_work);

  [[nodiscard]] Tuning& tuning() { return *tuning_; }

 private:
  [[nodiscard]] int hypers() const { return job_.problem.hyper.size(); }
  [[nodiscard]] int budget() const;

  void travel(int round);
  void learn(int length);
  void gather_sightings();
  double recentre(int skipped);
  void refit();
  void tune_theta_step();
  void build_stations();

  Job& job_;
  const FitOptions& options_;
  ChainPool& pool_;
  Random random_;
  bool has_switches_;
  GuideGaussian gaussian_;
  std::optional<Tuning> tuning_;
  double acceptance_ = 1;  // of the last round's jumps in theta
  double steps_ = 1;       // in each of its sweeps
  Sightings sightings_;
  std::ptrdiff_t last_round_changes_ = 0;
  std::optional<Cloud> draws_;  // that the frame was last moved to
  bool tries_warps_ = false;
};

}  // namespace filbert
