// The softmax against the first level. Each later level has a predictor, whose slope is its
// indicator less its probability p. There can be more of them than a Jet has variables.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "latent/families/levels.h"
#include "latent/families/registry.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// The probabilities of the later levels, for a block of observations.
struct Softmax {
  Softmax(ConstColumns eta, int predictors)
      : storage(predictors * eta.rows), p(storage.data(), eta.rows, eta.rows) {
    const auto largest = head(log_total, eta.rows);
    std::ranges::fill(largest, 0.0);
    for (int k = 0; k < predictors; ++k)
      fill_rows(largest, [&](auto i) { return std::max(largest[i], eta[k][i]); });
    RowBlock sums;
    const auto total = head(sums, eta.rows);
    fill_rows(total, [&](auto i) { return -largest[i]; });
    vector_exp(total, total);
    for (int k = 0; k < predictors; ++k) {
      fill_rows(p[k], [&](auto i) { return eta[k][i] - largest[i]; });
      vector_exp(p[k], p[k]);
      fill_rows(total, [&](auto i) { return total[i] + p[k][i]; });
    }
    for (int k = 0; k < predictors; ++k)
      fill_rows(p[k], [&](auto i) { return p[k][i] / total[i]; });
    vector_log(total, total);
    fill_rows(largest, [&](auto i) { return largest[i] + total[i]; });
  }

  std::vector<double> storage;
  Columns p;
  RowBlock log_total;
};

class SoftmaxKernel final : public Kernel {
 public:
  using Kernel::Kernel;

  void expand(const Observations& rows, ConstColumns eta, std::span<const double> /*parameters*/,
              const Expansion& out) const override {
    const auto y = rows.response;
    const Softmax s(eta, traits().predictors);
    fill_rows(out.value, [&](auto i) {
      return (y[i] == 0 ? 0 : eta[static_cast<int>(y[i]) - 1][i]) - s.log_total[i];
    });
    for (int k = 0; k < traits().predictors; ++k) {
      const auto p = s.p[k];
      fill_rows(out.first[k], [&](auto i) { return (y[i] == k + 1 ? 1 : 0) - p[i]; });
      fill_rows(out.second(k, k), [&](auto i) { return p[i] * (p[i] - 1); });
      for (int j = 0; j < k; ++j)
        fill_rows(out.second(k, j), [&, other = s.p[j]](auto i) { return p[i] * other[i]; });
      fill_rows(out.third[k], [&](auto i) { return p[i] * (p[i] - 1) * (1 - 2 * p[i]); });
    }
  }

  // With u = diag(V) - 2 V p, the result is p (p'u - u).
  void contract_third(const Observations& rows, ConstColumns eta,
                      std::span<const double> parameters, ConstSymmetric variances, Columns out,
                      Columns third) const override {
    expand(rows, eta, parameters, {{}, {}, {}, third});
    const Softmax s(eta, traits().predictors);
    RowBlock mean{};
    for (int k = 0; k < traits().predictors; ++k) {
      const auto u = out[k];
      std::ranges::copy(variances(k, k), u.begin());
      for (int j = 0; j < traits().predictors; ++j) {
        fill_rows(u,
                  [&, v = variances(k, j), p = s.p[j]](auto i) { return u[i] - 2 * v[i] * p[i]; });
      }
      fill_rows(head(mean, u.size()), [&](auto i) { return mean[i] + s.p[k][i] * u[i]; });
    }
    for (int k = 0; k < traits().predictors; ++k)
      fill_rows(out[k], [&](auto i) { return s.p[k][i] * (mean[i] - out[k][i]); });
  }

  void positive_weight(const Observations& /*rows*/, ConstColumns eta,
                       std::span<const double> /*parameters*/, Columns out) const override {
    const Softmax s(eta, traits().predictors);
    for (int k = 0; k < traits().predictors; ++k)
      fill_rows(out[k], [&, p = s.p[k]](auto i) { return p[i] * (1 - p[i]); });
  }
};

class Categorical final : public LevelFamily {
 public:
  explicit Categorical(Levels levels)
      : LevelFamily("categorical", std::move(levels), /*ordered=*/false) {}

  [[nodiscard]] std::vector<LikelihoodFactor> factors(
      std::span<const int> /*modelled*/) const override {
    return {{std::make_shared<SoftmaxKernel>(KernelTraits{.modelled = traits().parameters,
                                                          .parameters = {},
                                                          .predictors = size() - 1,
                                                          .discrete = true,
                                                          .separable = size() - 1})}};
  }

  void probabilities(double eta, std::span<const double> parameters,
                     std::span<double> out) const override {
    out[0] = 0;
    out[1] = eta;
    std::ranges::copy(parameters, out.begin() + 2);
    const double largest = *std::ranges::max_element(out);
    double total = 0;
    for (double& share : out) total += share = std::exp(share - largest);
    for (double& share : out) share /= total;
  }
};

}  // namespace

FamilyPointer categorical_family(Levels levels) {
  return std::make_shared<Categorical>(std::move(levels));
}

}  // namespace filbert
