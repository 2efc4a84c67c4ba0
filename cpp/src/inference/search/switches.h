#pragma once

#include <vector>

#include "latent/laplace.h"

namespace filbert {

// A few rows that the fit can explain in more than one way, whatever it does with the others: a
// level whose two rows disagree, or a small group that is either unusual or made of outliers.
struct Switch {
  struct Setting {
    double move;      // of the first row's eta, from the mode
    double sd;        // of that eta
    double log_odds;  // of its mass against the mode's
  };

  std::vector<int> rows;
  std::vector<double> slopes;     // how far each row's eta moves with the first's
  std::vector<Setting> settings;  // the first is the mode's own

  [[nodiscard]] int likeliest() const;
  void apply(int setting, Vector& eta) const;
};

// Those around the evaluator's last mode, with no row in two of them. A concave family has none.
std::vector<Switch> find_switches(Laplace& laplace);

}  // namespace filbert
