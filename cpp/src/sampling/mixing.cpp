#include "sampling/mixing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <utility>

#include "support/dense.h"

namespace filbert {
namespace {

// Beyond this lag, transforming the chains is quicker than summing each lag.
constexpr std::size_t kDirectLags = 400;

// The discrete Fourier transform of a power of two values, by Stockham's algorithm. `roots` holds
// the first half of the roots of unity.
void fourier_transform(std::vector<std::complex<double>>& values,
                       const std::vector<std::complex<double>>& roots) {
  const std::size_t half = roots.size();
  std::vector<std::complex<double>> next(values.size());
  for (std::size_t run = 1; run <= half; run *= 2) {
    for (std::size_t start = 0; start < half; start += run) {
      for (std::size_t i = start; i < start + run; ++i) {
        next[start + i] = values[i] + values[i + half];
        next[start + i + run] = (values[i] - values[i + half]) * roots[start];
      }
    }
    values.swap(next);
  }
}

}  // namespace

Mixing::Mixing(std::vector<double> draws, int chains)
    : centred_(std::move(draws)), length_(centred_.size() / chains) {
  Vector means(chains);
  for (int chain = 0; chain < chains; ++chain) {
    const auto values = std::span(centred_).subspan(chain * length_, length_);
    means[chain] = std::reduce(values.begin(), values.end()) / static_cast<double>(length_);
    for (double& value : values) value -= means[chain];
  }
  const double variance = autocovariance(0);
  within_ = variance * static_cast<double>(length_) / static_cast<double>(length_ - 1);
  pooled_ = variance + (means.array() - means.mean()).square().sum() / (chains - 1);
}

double Mixing::r_hat() const { return std::sqrt(pooled_ / within_); }

double Mixing::autocovariance(std::size_t lag) const {
  double sum = 0;
  for (std::size_t start = 0; start < centred_.size(); start += length_) {
    const auto chain = std::span(centred_).subspan(start, length_);
    sum += as_const_vector(chain.first(length_ - lag)).dot(as_const_vector(chain.subspan(lag)));
  }
  return sum / static_cast<double>(centred_.size());
}

std::vector<double> Mixing::all_autocovariances() const {
  const std::size_t half = std::bit_ceil(length_);
  std::vector<std::complex<double>> roots(half);
  for (std::size_t i = 0; i < half; ++i) {
    roots[i] =
        std::polar(1.0, std::numbers::pi * static_cast<double>(i) / static_cast<double>(half));
  }
  std::vector<std::complex<double>> power(2 * half);
  for (std::size_t start = 0; start < centred_.size(); start += length_) {
    std::vector<std::complex<double>> chain(2 * half);
    std::copy_n(&centred_[start], length_, chain.begin());
    fourier_transform(chain, roots);
    for (std::size_t i = 0; i < power.size(); ++i) power[i] += std::norm(chain[i]);
  }
  fourier_transform(power, roots);
  std::vector<double> result(length_);
  for (std::size_t lag = 0; lag < length_; ++lag) {
    result[lag] = power[lag].real() / static_cast<double>(power.size() * centred_.size());
  }
  return result;
}

double Mixing::effective_size() const {
  const auto total = static_cast<double>(centred_.size());
  if (pooled_ == 0) return total;
  std::vector<double> transformed;
  const auto correlation = [&](std::size_t lag) {
    if (lag == kDirectLags) transformed = all_autocovariances();
    return 1 - (within_ - (lag < kDirectLags ? autocovariance(lag) : transformed[lag])) / pooled_;
  };

  double time = -1;
  double even = 1;
  double pair = even + correlation(1);
  double least_pair = pair;
  for (std::size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
    least_pair = std::min(least_pair, pair);
    time += 2 * least_pair;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  if (even > 0 || pair >= 0) time += even;
  return total / std::max(time, 1 / std::log10(total));
}

}  // namespace filbert
