#pragma once

#include <span>
#include <vector>

#include "filbert/random.h"

// Independent binary rows, given how many of them are cases: the exact conditional likelihood of a
// stratum. With m cases it is the product of the cases' odds over e_m, the elementary symmetric
// polynomial of degree m in all the rows' odds.

namespace filbert {

// Takes `Width` strata of one shape side by side, so element i of stratum s is at i * Width + s in
// every span. A stratum's results do not depend on its neighbours. Width is 1 or 4.
template <int Width = 1>
class ConditionalBernoulli {
 public:
  // Needs at least one row, and from 0 to as many cases. Its time and memory grow as the rows times
  // the lesser of cases and controls.
  void set(std::span<const double> log_odds, int cases);

  // log e_m. Its gradient in the log odds is inclusion(), and its Hessian is covariance().
  std::span<const double> log_normaliser() const { return log_normaliser_; }
  // By row, the probability that it is a case, and that it is not. Each keeps its digits near 0.
  std::span<const double> inclusion() const { return mirrored_ ? unmarked_ : marked_; }
  std::span<const double> exclusion() const { return mirrored_ ? marked_ : unmarked_; }

  // Of the rows' indicators, as a whole square matrix. It costs as much as a set() for each row.
  void covariance(std::span<double> out);
  // out = L x, where the covariance is L + L' and L is lower triangular. Both matrices have a row
  // for each row, in row-major order. It costs as much as a set() for each column.
  void half_covariance_times(std::span<const double> x, std::span<double> out);

  // Writes 1 for each case of a random outcome, and 0 for each control.
  void draw(Random& random, std::span<double> out) const
    requires(Width == 1);
  // The chance of at most so many cases among the `count` rows from `first`.
  [[nodiscard]] double at_most(int cases, int first, int count) const
    requires(Width == 1);

 private:
  void reshape(int rows, int marks);
  void tilt(std::span<const double> log_odds);
  void fill_tables();

  // The recursions count the rarer kind of row, which they call marked.
  bool mirrored_ = false;  // the marked rows are the controls
  int rows_ = 0;
  int marks_ = 0;
  // By row: its chances of being marked and of not being, before the condition and after it.
  std::vector<double> p_;
  std::vector<double> q_;
  std::vector<double> marked_;
  std::vector<double> unmarked_;
  // By j and k: the chance of k marks before row j, and that of all the other marks from row j on
  // over the chance of the condition.
  std::vector<double> before_;
  std::vector<double> after_;
  std::vector<double> log_normaliser_;
  std::vector<double> scratch_;
};

}  // namespace filbert
