#pragma once

#include <span>
#include <vector>

#include "latent/problem.h"

namespace filbert {

// Some observations of one factor, at most kFamilyBlock, without their weights. Each is seen along
// a line of its own, on which its predictors are origin + t * direction. Both start as zeros.
class Slices {
 public:
  Slices(const Problem& problem, int factor, std::span<const int> observations);

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] const KernelTraits& traits() const { return factor_.traits(); }
  [[nodiscard]] Columns origin() { return columns(kOrigin); }
  [[nodiscard]] Columns direction() { return columns(kDirection); }
  // Sets the origin from the predictors of all rows.
  void start_at(std::span<const double> eta);

  // `parameters` are those of all families. Derivatives are in t, and `out.third` is never wanted.
  void expand(std::span<const double> t, std::span<const double> parameters,
              const Derivatives& out);
  void positive_weight(std::span<const double> t, std::span<const double> parameters,
                       std::span<double> out);
  // The kernels at these predictors, whatever the lines.
  void kernel_at(ConstColumns eta, std::span<const double> parameters, std::span<double> out) const;
  void constants(std::span<const double> parameters, std::span<double> out) const;

 private:
  enum Place : int { kOrigin, kDirection, kEta, kFirst, kSecond, kPairs };

  Columns columns(Place place);
  ConstColumns move_to(std::span<const double> t);

  const FactorRows& factor_;
  std::span<const int> observations_;
  std::vector<double> values_;
  std::vector<double> trials_;
  std::vector<Bounds> bounds_;
  std::vector<int> first_alike_;  // with the same outcome, and so the same constant
  std::vector<double> storage_;
};

}  // namespace filbert
