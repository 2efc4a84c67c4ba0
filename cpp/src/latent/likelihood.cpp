#include "latent/likelihood.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "latent/row_chunks.h"

namespace filbert {
namespace {

using BlockBuffer = std::array<double, kFamilyBlock>;

std::span<double> block_of(std::span<double> values, int first, int count) {
  return values.empty() ? values : values.subspan(first, count);
}

}  // namespace

Likelihood::Likelihood(const Problem& problem, int threads)
    : problem_(problem), threads_(threads), chunk_sums_(chunk_count(problem.structure.rows())) {}

template <typename Body>
double Likelihood::sum_blocks(const Body& body) {
  for_row_chunks(problem_.structure.rows(), threads_, [&](int first, int count) {
    double sum = 0;
    for (int done = 0; done < count; done += kFamilyBlock)
      sum += body(first + done, std::min(kFamilyBlock, count - done));
    chunk_sums_[first / kRowChunk] = sum;
  });
  return std::accumulate(chunk_sums_.begin(), chunk_sums_.end(), 0.0);
}

Observations Likelihood::rows(int first, int count) const {
  const Observed& observed = problem_.observed;
  return {std::span(observed.values).subspan(first, count),
          std::span(observed.trials).subspan(first, count)};
}

// A row without weight may have overflowed, so it is cleared, not multiplied.
void Likelihood::weigh(int first, std::span<double> values, double sign) const {
  if (!problem_.observed.weighted && sign == 1) return;
  const double* weights = &problem_.observed.weights[first];
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double weighted = sign * weights[i] * values[i];
    values[i] = weights[i] == 0 ? 0 : weighted;
  }
}

double Likelihood::kernel(std::span<const double> eta, std::span<const double> parameters,
                          const Derivatives& out) {
  return sum_blocks([&](int first, int count) {
    BlockBuffer values;
    const Derivatives block{
        out.value.empty() ? std::span(values).first(count) : out.value.subspan(first, count),
        block_of(out.first, first, count), block_of(out.second, first, count),
        block_of(out.third, first, count)};
    problem_.family().kernel(rows(first, count), eta.subspan(first, count), parameters, block);
    for (const auto part : {block.value, block.first, block.second, block.third})
      weigh(first, part);
    return std::reduce(block.value.begin(), block.value.end());
  });
}

double Likelihood::constant(std::span<const double> parameters, std::span<double> gradient) {
  const Observed& observed = problem_.observed;
  return observed.fixed_constant +
         problem_.family().constants(observed.outcomes, parameters, gradient);
}

void Likelihood::negative_curvature(std::span<const double> eta, std::span<const double> parameters,
                                    std::span<double> out) const {
  for (int first = 0; first < std::ssize(eta); first += kFamilyBlock) {
    const int count = std::min(kFamilyBlock, static_cast<int>(eta.size()) - first);
    problem_.family().positive_weight(rows(first, count), eta.subspan(first, count), parameters,
                                      out.subspan(first, count));
    weigh(first, out.subspan(first, count), -1);
  }
}

double Likelihood::slope(std::span<const double> eta, std::span<const double> parameters, int which,
                         std::span<const double> moves, std::span<const double> variances) {
  return sum_blocks([&](int first, int count) {
    BlockBuffer value;
    BlockBuffer slope;
    BlockBuffer curvature;
    const Derivatives block{std::span(value).first(count),
                            std::span(slope).first(count),
                            std::span(curvature).first(count),
                            {}};
    problem_.family().kernel_slopes(rows(first, count), eta.subspan(first, count), parameters,
                                    which, block);
    for (int i = 0; i < count; ++i)
      value[i] += moves[first + i] * slope[i] + 0.5 * variances[first + i] * curvature[i];
    weigh(first, block.value);
    return std::reduce(block.value.begin(), block.value.end());
  });
}

}  // namespace filbert
