#pragma once

#include <span>

#include "latent/families/builtin.h"

namespace filbert {

// The logistic function of a block of rows, accurate in both tails.
struct Sigmoid {
  enum class Logs : bool { kSkip, kCompute };

  Sigmoid(std::span<const double> x, Logs logs);
  // Logs only if one of the outputs needs them.
  static Logs logs_for(std::span<const double> output) {
    return output.empty() ? Logs::kSkip : Logs::kCompute;
  }

  RowBlock p;  // 1 / (1 + exp(-x))
  RowBlock q;  // 1 - p
  RowBlock
      excess;  // log(1 + exp(-|x|)), so log p = min(x, 0) - excess, log q = -max(x, 0) - excess
};

// Family::mean under the logit link.
void logit_mean(std::span<const double> eta, std::span<const double> trials, std::span<double> out);

}  // namespace filbert
