#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "inference/job.h"
#include "inference/search/laplace_check.h"
#include "inference/search/maximise.h"
#include "inference/search/probes.h"
#include "inference/search/switches.h"

namespace filbert {

// The coordinates that a search runs in, one for each element of theta. The objective must evaluate
// the job's own Laplace approximation.
struct Chart {
  Objective objective;
  std::function<Vector(const Vector& theta)> point_of;
  std::function<Vector(const Vector& point)> theta_of;
};

// A joint mode of theta and x.
struct Mode {
  Maximum peak;  // in the chart's coordinates
  Vector x;
  Vector eta;
  Vector row_variances;
  std::vector<Switch> switches;

  // The pilot fills these in.
  double log_mass = 0;
  std::unique_ptr<LaplaceCheck> check;

  // Whether an evaluator's x is this mode's, as it would move with theta, and not another's.
  [[nodiscard]] bool shares_x_with(const Laplace& laplace, bool but_for_switches) const;
};

// The one search for modes, which all methods use. It runs on the job's evaluator.
class ModeSearch {
 public:
  // Climbs from `start`, and then from the probes of each mode that matters.
  ModeSearch(Job& job, const Chart& chart, const Maximum& start, SearchOptions options);

  // Also finds the modes that the likelier settings of switches lead to. False if they are too
  // many.
  bool list_switches();
  // Goes on from one of the modes until its measured curvature confirms a maximum. False if that
  // shows it to be another of them, which then takes its place in the report.
  bool confirm(int index, const SearchOptions& options);
  // Leaves the evaluator at one of the modes.
  void go_to(int index);
  // Writes the fit's report, with the modes in this order and the others after them, and returns
  // the ones named.
  std::vector<Mode> finish(const std::vector<int>& order);

  [[nodiscard]] std::vector<Mode>& modes() { return modes_; }
  // Those that are not far below the highest, from the highest down.
  [[nodiscard]] std::vector<int> contenders() const;

 private:
  void restart_from(const Vector& x);
  double evaluate(const Vector& point, Vector& gradient);
  void explore();
  void ascend(const Probe& probe, int from, bool keeps_switches);
  Mode settled(Maximum peak, const SearchOptions& options, bool keeps_switches);
  void describe(Mode& mode);
  [[nodiscard]] bool runs_away(const Maximum& peak) const;
  [[nodiscard]] int known_mode(const Maximum& at, double nearness, bool but_for_switches,
                               int other_than = -1) const;

  Job& job_;
  const Chart& chart_;
  SearchOptions options_;
  const Objective objective_ = [this](const Vector& point, Vector& gradient) {
    return evaluate(point, gradient);
  };
  // The highest point of the ascent under way.
  double best_value_ = -std::numeric_limits<double>::infinity();
  Vector best_x_;
  std::vector<Mode> modes_;
  int current_ = 0;  // the mode that the evaluator is at, or -1
  bool lists_switches_ = false;
};

// The highest maximum that the search finds, as `climb` would return it. It writes the fit's
// report, and leaves the job's evaluator there.
Maximum climb_to_highest(Job& job, const Chart& chart, const Maximum& start,
                         const SearchOptions& options);

}  // namespace filbert
