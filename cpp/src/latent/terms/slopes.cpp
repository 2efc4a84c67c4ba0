#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/matrices.h"
#include "latent/terms/weighted_sum.h"
#include "support/text.h"

// Each level has the covariance L L'. Triangles are packed row by row, and each entry of the
// inverse covariance is the weight of one piece.

namespace filbert::terms {
namespace {

constexpr int kMostCorrelated = 40;

constexpr int packed(int row, int column) { return row * (row + 1) / 2 + column; }

// L, from the standard deviations and then the correlations, if there are any.
void covariance_factor(int size, std::span<const Dual> parameters, std::span<Dual> factor) {
  const auto correlations = parameters.subspan(size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      Dual rest = square(parameters[i]);
      if (j < i) {
        rest = correlations.empty()
                   ? 0
                   : correlations[packed(i - 1, j)] * parameters[i] * parameters[j];
      }
      for (int k = 0; k < j; ++k) rest = rest - factor[packed(i, k)] * factor[packed(j, k)];
      factor[packed(i, j)] = j < i ? rest / factor[packed(j, j)] : square_root(rest);
    }
  }
}

// Writes (L L')^-1 and returns its log determinant. L becomes its own inverse.
Dual invert_covariance(int size, std::span<Dual> factor, std::span<Dual> inverse) {
  Dual log_determinant = 0;
  std::ranges::fill(inverse, Dual{});
  for (int i = 0; i < size; ++i) {
    const Dual reciprocal = 1 / factor[packed(i, i)];
    log_determinant = log_determinant + 2 * logarithm(reciprocal);
    for (int j = 0; j < i; ++j) {
      Dual sum = 0;
      for (int k = j; k < i; ++k) sum = sum + factor[packed(i, k)] * factor[packed(k, j)];
      factor[packed(i, j)] = -sum * reciprocal;
    }
    factor[packed(i, i)] = reciprocal;
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k <= j; ++k) {
        inverse[packed(j, k)] = inverse[packed(j, k)] + factor[packed(i, j)] * factor[packed(i, k)];
      }
    }
  }
  return log_determinant;
}

class FreshLevels final : public LinearExtension {
 public:
  FreshLevels(int fitted, int added, int components)
      : fitted_(fitted), added_(added), components_(components), factor_(packed(components, 0)) {}

  [[nodiscard]] int size() const override { return (fitted_ + added_) * components_; }
  [[nodiscard]] int noise_size() const override { return added_ * components_; }

  void move_to(std::span<const double> parameters) override {
    parameters_.assign(parameters.begin(), parameters.end());
    covariance_factor(components_, parameters_, factor_);
  }

  void apply(std::span<const double> fitted, std::span<const double> noise,
             std::span<double> extended) override {
    auto effect = std::ranges::copy(fitted, extended.begin()).out;
    for (int level = 0; level < added_; ++level) {
      for (int i = 0; i < components_; ++i, ++effect) {
        *effect = 0;
        for (int j = 0; j <= i; ++j) {
          // A variance of zero leaves 0 / 0 below it.
          if (!(factor_[packed(j, j)].value > 0)) continue;
          *effect += factor_[packed(i, j)].value * noise[level * components_ + j];
        }
      }
    }
  }

 private:
  int fitted_;
  int added_;
  int components_;
  std::vector<Dual> parameters_;
  std::vector<Dual> factor_;
};

std::vector<Parameter> slope_parameters(const std::vector<std::string>& names, bool correlated) {
  const int size = static_cast<int>(names.size());
  std::vector<Parameter> result;
  for (int i = 0; i < size; ++i) {
    Parameter& sd = result.emplace_back(sd_parameter());
    if (names[i] != "Intercept") sd.name = names[i] + ".sd";
    sd.component = i;
  }
  for (int i = 0; correlated && i < size; ++i) {
    for (int j = 0; j < i; ++j) {
      result.push_back({.name = text("cor(", names[j], ",", names[i], ")"),
                        .lower = -1,
                        .upper = 1,
                        .initial = 0,
                        .prior = Prior::lkj(2),
                        .boundary = Parameter::Boundary::kBoth,
                        .correlation_size = size});
    }
  }
  return result;
}

}  // namespace

TermPointer slopes(int levels, const std::vector<std::string>& components, bool correlated) {
  const int size = static_cast<int>(components.size());
  if (levels < 1 || size < 1) throw InputError("A term needs at least one level and one effect.");
  if (size > kMostCorrelated) {
    throw InputError(text("A group may have at most ", kMostCorrelated, " slopes, not ", size,
                          ". For the levels of a factor f, write (1 | group:f)."));
  }
  const int triangle = packed(size, 0);
  std::vector<Entry> entries;
  entries.reserve(checked_product(levels, correlated ? triangle : size, "The term"));
  for (int first = 0; first < levels * size; first += size) {
    for (int i = 0; i < size; ++i) {
      for (int j = correlated ? 0 : i; j <= i; ++j) {
        entries.push_back({first + i, first + j, packed(i, j), 1});
      }
    }
  }
  WeightedSum sum(levels * size, triangle, entries);
  sum.layout.parameters = slope_parameters(components, correlated);
  sum.layout.components = size;
  sum.layout.exchangeable = true;
  sum.scratch = triangle;
  sum.weigh = [=](std::span<const Dual> parameters, std::span<Dual> weights) {
    const auto factor = weights.subspan(triangle);
    covariance_factor(size, parameters, factor);
    return levels * invert_covariance(size, factor, weights.first(triangle));
  };
  sum.extend = [=](const NewLevels& added) {
    return has_new(added) ? std::make_unique<FreshLevels>(levels, added.count, size)
                          : keep_fitted(levels * size);
  };
  return make_term(std::move(sum));
}

TermPointer iid(int levels) { return slopes(levels, {"Intercept"}); }

}  // namespace filbert::terms
