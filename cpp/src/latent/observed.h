#pragma once

#include <vector>

#include "filbert/model.h"

namespace filbert {

// A checked response. A row that adds nothing to the likelihood has weight zero and borrows the
// values of one that does, so that every row can go through the family's kernel.
struct Observed {
  Observed(const Design::Structure& structure, const Response& response);

  std::vector<double> values;
  std::vector<double> trials;
  std::vector<double> weights;
  bool weighted = false;  // some weight is not 1
  double total_weight = 0;

  // The weighted mean and, for an identity link, the sd of Family::start less the offset.
  double level = 0;
  double scale = 1;
  bool varies = true;

  // The family's constant is summed over these.
  std::vector<Outcome> outcomes;
  double fixed_constant = 0;  // the part of that sum that no parameter changes

 private:
  void check_and_copy(const Design::Structure& structure, const Response& response);
  void measure(const Design::Structure& structure);
  void group_outcomes(const Family& family);
};

}  // namespace filbert
