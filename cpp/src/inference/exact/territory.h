#pragma once

#include <span>
#include <vector>

#include "filbert/random.h"
#include "inference/exact/sites.h"
#include "inference/search/territories.h"

namespace filbert {

// Which setting each switch has.
using Settings = std::vector<int>;

// One mode's part of the posterior. Within it, each switch has a setting that is part of the
// chain's state: it chooses the sites of the switch's rows, and takes the share of each x that lies
// nearest to it. Immutable, and shared by all chains.
class Territory {
 public:
  Territory(Job& job, const Territories& all, int index, const Mode& mode);

  [[nodiscard]] int switches() const { return static_cast<int>(switches_.size()); }
  // Settings are proposed independently, with the chances that the search estimated.
  [[nodiscard]] int draw_setting(int which, Random& random) const;
  // How many of them such a draw changes, on average.
  [[nodiscard]] double expected_changes() const { return expected_changes_; }

  void impose(const Settings& settings, Sites& sites) const;
  // The log of the share of (theta, x) that these settings have, over their chance.
  [[nodiscard]] double log_weight(const Settings& settings, const Vector& theta,
                                  const Vector& eta) const;

 private:
  struct Choice {
    double eta;  // of the switch's first row
    double chance;
    Sites sites;  // of its rows
  };
  struct Choices {
    std::vector<int> rows;
    std::vector<Choice> all;
    double sharpness;  // of the borders between them
  };

  const Territories& all_;
  int index_;
  std::vector<Choices> switches_;
  double expected_changes_ = 0;
};

}  // namespace filbert
