#pragma once

#include <span>
#include <vector>

#include "latent/families/bounded.h"

namespace filbert {

// The times at which one stratum's baseline steps: those at which some rows have their event and
// others survive. Its log cumulative hazard is free at the knots. Between them it is linear in that
// of the stratum's Kaplan-Meier curve, so only the order of the times matters.
struct BaselineSteps {
  // The log cumulative hazard at a step is (1 - share) times that at `knot` plus share times the
  // next. A share is above 0, except at the first step.
  struct Place {
    int knot;
    double share;
  };

  std::vector<double> times;
  std::vector<double> marginal;  // log(-log) of the Kaplan-Meier curve
  std::vector<Place> places;
  std::vector<int> knots;  // among the steps
  double events = 0;
  double last_time = 0;       // of any row
  int first_coefficient = 0;  // among those of all strata

  // The last step at or before a time, or -1.
  [[nodiscard]] int step_at(double time) const;
};

// A row is at risk at the steps after `entry`, up to `exit`.
struct Spell {
  int stratum = 0;
  int entry = -1;
  int exit = -1;
  bool event = false;
};

struct RiskSets {
  RiskSets() = default;
  // `knots` is their number for each stratum, or 0 to let the number of events decide.
  RiskSets(const ResponseRows& rows, std::span<const double> weights, std::span<const int> knots);

  std::vector<BaselineSteps> strata;
  std::vector<Spell> spells;
};

}  // namespace filbert
