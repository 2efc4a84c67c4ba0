#pragma once

#include <memory>
#include <optional>

#include "filbert/fit.h"
#include "inference/exact/guided_target.h"
#include "inference/exact/shoulders.h"
#include "inference/surrogate/surrogate.h"
#include "sampling/transition.h"

namespace filbert {

// What the chains share. It changes only between rounds of warm-up.
struct Tuning {
  Frame frame;  // of theta
  Guide guide;
  Surrogate surrogate;
  double theta_step;  // of NUTS on the surrogate

  // NOLINTBEGIN(readability-redundant-member-init): optional
  std::vector<Shoulder> shoulders = {};
  std::shared_ptr<const Stations> stations = {};
  // NOLINTEND(readability-redundant-member-init)

  double local_step = 1;    // of the short moves of theta
  double noise_step = 1.2;  // the angle of one step in z
  bool local_moves = false;
  bool joint_moves = false;  // most sweeps are one move of theta and z together
  bool hops = false;
  int sweeps = 1;  // for each draw
};

// A Markov chain on (theta, z) and the settings of any switches, whose target is GuidedTarget's.
class ExactChain {
 public:
  struct State {
    Vector theta;
    Vector noise;
    Settings settings;
  };

  ExactChain(const Problem& problem, const Territory& territory, const FitOptions& options,
             int threads, Random random, Progress& progress);

  // Takes up a tuning, which must outlive its use. The first call also picks a starting point.
  void prepare(const Tuning& tuning);
  // Moves theta and z. With a `power` below 1 the weight over the surrogate is raised to it.
  NutsStats sweep(double power = 1);
  // The log weight over the surrogate: here, or at this theta with new normals and settings.
  [[nodiscard]] double excess();
  double excess_of_proposal(const Vector& theta);

  [[nodiscard]] State state() const { return {theta_, noise_, settings_}; }
  // It takes effect at the next `prepare`.
  void return_to(State state);

  [[nodiscard]] const Vector& theta() const { return theta_; }
  [[nodiscard]] const Vector& x() const { return x_; }

  // While `learning`, the chain adapts its steps. `changes` keeps what its moves in theta saw.
  bool learning = false;
  double noise_step = 0;
  double local_step = 0;
  std::vector<Sightings::Change> changes;
  double accepted_jumps = 0;  // summed probabilities
  double steps_taken = 0;
  double change_from_noise = 0;  // summed sizes of the change in log weight, in moves of z

 private:
  void choose_start();
  void jump();
  double log_weight_of_proposal(const Vector& noise, const Settings& settings);
  bool settle(double probability, double log_weight);
  double chance_of_proposal(double log_weight, double power);
  double move_theta(double power);
  void move_in_turn(double power);
  void move_jointly(double power);
  void move_switches(double power);
  void move_along(const Shoulder& shoulder, double power);
  double draw_turn();
  void move_noise(double power);
  void adapt(double& step, double acceptance, double goal, double longest) const;

  const Territory& territory_;
  const FitOptions& options_;
  Random random_;
  Progress& progress_;
  const Tuning* tuning_ = nullptr;
  std::optional<Surrogate> surrogate_;
  std::optional<Nuts> jumps_;
  std::optional<Nuts> local_;
  int sweeps_made_ = 0;
  int next_switch_ = 0;
  NutsStats stats_;  // of the sweep under way

  std::unique_ptr<GuidedTarget> current_;
  std::unique_ptr<GuidedTarget> proposed_;
  Vector theta_;
  Vector noise_;
  Settings settings_;
  Vector x_;
  double log_weight_ = 0;
  Vector next_theta_;
  Vector next_noise_;
  Vector next_x_;
  Vector momentum_;
  Vector force_;
};

}  // namespace filbert
