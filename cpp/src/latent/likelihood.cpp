#include "latent/likelihood.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "latent/row_chunks.h"

namespace filbert {

// As many observations of one factor as a kernel takes at once.
struct Likelihood::Block {
  const FactorRows& factor;
  const ObservedFactor& observed;
  int first;
  int count;

  [[nodiscard]] const Kernel& kernel() const { return *factor.kernel; }
  [[nodiscard]] Observations rows() const { return observed.rows(first, count); }
  template <typename Number>
  [[nodiscard]] ColumnsOf<Number> columns(std::span<Number> by_row) const {
    return factor.columns(by_row, first, count);
  }
  template <typename Number>
  [[nodiscard]] SymmetricOf<Number> blocks(std::span<Number> packed) const {
    return factor.blocks(packed, first, count);
  }

  // An observation without weight may have overflowed, so it is cleared, not multiplied.
  void weigh(std::span<double> values, double sign = 1) const {
    if (!observed.weighted && sign == 1) return;
    const double* weights = &observed.weights[first];
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double weighted = sign * weights[i] * values[i];
      values[i] = weights[i] == 0 ? 0 : weighted;
    }
  }
  void weigh(Columns by_predictor, double sign = 1) const {
    for (int k = 0; k < factor.traits().predictors; ++k) weigh(by_predictor[k], sign);
  }
  void weigh(Symmetric matrices) const {
    weigh(matrices.diagonal);
    for (int k = 0; k < pair_count(factor.traits().predictors); ++k) weigh(matrices.pairs[k]);
  }

  double weighted_sum(std::span<double> values) const {
    weigh(values);
    return std::reduce(values.begin(), values.end());
  }
};

Likelihood::Likelihood(const Problem& problem, int threads, int factor)
    : problem_(problem),
      threads_(threads),
      first_factor_(std::max(factor, 0)),
      end_factor_(factor == kAllFactors ? static_cast<int>(problem.layout.factors.size())
                                        : factor + 1),
      chunk_sums_(chunk_count(problem.layout.responses)) {
  if (const auto& totals = problem.observed.totals) conditional_.emplace(*totals);
}

template <typename Body>
double Likelihood::sum_blocks(int factor, const Body& body) {
  const FactorRows& rows = problem_.layout.factors[factor];
  if (rows.traits().predictors == 0) return 0;
  for_row_chunks(rows.count, threads_, [&](int first, int count) {
    double sum = 0;
    for (int done = 0; done < count; done += kFamilyBlock) {
      sum += body(Block{rows, problem_.observed.factors[factor], first + done,
                        std::min(kFamilyBlock, count - done)});
    }
    chunk_sums_[first / kRowChunk] = sum;
  });
  return std::accumulate(chunk_sums_.begin(), chunk_sums_.begin() + chunk_count(rows.count), 0.0);
}

template <typename Body>
double Likelihood::sum_blocks(const Body& body) {
  double sum = 0;
  for (int factor = first_factor_; factor < end_factor_; ++factor) sum += sum_blocks(factor, body);
  return sum;
}

double Likelihood::kernel(std::span<const double> eta, std::span<const double> parameters,
                          const RowDerivatives& out) {
  if (conditional_) {
    std::ranges::fill(out.third, 0.0);  // a stratum's skew belongs to no one row
    return conditional_->expand(eta, out.first, out.second);
  }
  return sum_blocks([&](const Block& block) {
    std::array<double, kFamilyBlock> values;
    const Expansion own{std::span(values).first(block.count), block.columns(out.first),
                        block.blocks(out.second), block.columns(out.third)};
    block.kernel().expand(block.rows(), block.columns(eta), block.factor.parameters(parameters),
                          own);
    block.weigh(own.first);
    block.weigh(own.second);
    block.weigh(own.third);
    return block.weighted_sum(own.value);
  });
}

double Likelihood::constant(std::span<const double> parameters, std::span<double> gradient) {
  double sum = 0;
  if (const auto& totals = problem_.observed.totals) {
    for (const StratumTotals::Stratum& own : totals->strata) sum += own.weight * own.constant;
    return sum;
  }
  for (int k = first_factor_; k < end_factor_; ++k) {
    const FactorRows& factor = problem_.layout.factors[k];
    const ObservedFactor& observed = problem_.observed.factors[k];
    sum += observed.fixed_constant + factor.kernel->constants(observed.outcomes,
                                                              factor.parameters(parameters),
                                                              factor.parameters(gradient));
  }
  return sum;
}

void Likelihood::negative_curvature(std::span<const double> eta, std::span<const double> parameters,
                                    std::span<double> out) {
  if (conditional_) {
    conditional_->expand(eta, {}, out);
    return;
  }
  sum_blocks([&](const Block& block) {
    const Symmetric own = block.blocks(out);
    const auto of_factor = block.factor.parameters(parameters);
    if (block.factor.traits().concave) {
      block.kernel().expand(block.rows(), block.columns(eta), of_factor, {{}, {}, own, {}});
      block.weigh(own);
    } else {
      block.kernel().positive_weight(block.rows(), block.columns(eta), of_factor, own.diagonal);
      block.weigh(own.diagonal, -1);
      for (int k = 0; k < pair_count(block.factor.traits().predictors); ++k)
        std::ranges::fill(own.pairs[k], 0.0);
    }
    return 0.0;
  });
}

void Likelihood::contract_third(std::span<const double> eta, std::span<const double> parameters,
                                std::span<const double> variances, std::span<double> out,
                                std::span<double> third) {
  if (conditional_) return conditional_->contract_third(eta, variances, out);
  sum_blocks([&](const Block& block) {
    block.kernel().contract_third(block.rows(), block.columns(eta),
                                  block.factor.parameters(parameters), block.blocks(variances),
                                  block.columns(out), block.columns(third));
    block.weigh(block.columns(out));
    block.weigh(block.columns(third));
    return 0.0;
  });
}

bool Likelihood::missed_curvature(std::span<const double> eta, const Vector& move, Vector& out) {
  if (!misses_curvature()) return false;
  out.resize(move.size());
  conditional_->missed_curvature(eta, as_span(move), as_span(out));
  return true;
}

void Likelihood::add_slopes(std::span<const double> eta, std::span<const double> parameters,
                            std::span<const double> moves, std::span<const double> variances,
                            std::span<double> gradient) {
  for (int k = first_factor_; k < end_factor_; ++k) {
    const FactorRows& factor = problem_.layout.factors[k];
    for (int which = 0; double& slope : factor.parameters(gradient)) {
      slope += sum_blocks(k, [&](const Block& block) {
        std::array<double, kFamilyBlock> storage;
        const auto slopes = std::span(storage).first(block.count);
        block.kernel().pullback(block.rows(), block.columns(eta), factor.parameters(parameters),
                                which, block.columns(moves), block.blocks(variances), slopes);
        return block.weighted_sum(slopes);
      });
      ++which;
    }
  }
}

}  // namespace filbert
