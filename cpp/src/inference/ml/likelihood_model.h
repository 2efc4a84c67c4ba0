#pragma once

#include <span>
#include <vector>

#include "filbert/fit.h"
#include "support/dense.h"

namespace filbert {

// The model whose likelihood is maximised in place of a given one. It holds aliased coefficients at
// 0, and has no priors on correlated terms, since those would keep a term in the user's basis. Most
// models need neither change, and are their own.
class LikelihoodModel {
 public:
  explicit LikelihoodModel(const Model& given);

  [[nodiscard]] const Model& model() const { return model_; }

  // These make its results those of the given model.
  void restore(Fit& fit) const;
  void restore(Draws& draws) const;
  // Its own latent vector, from a restored fit.
  [[nodiscard]] Vector latent_of(const Fit& fit) const;

 private:
  void change_basis(bool to_given, std::span<double> latents) const;

  Model given_;
  std::vector<double> undetermined_;
  Model model_;
};

}  // namespace filbert
