#include "latent/latent_rows.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "filbert/memory.h"
#include "support/dense.h"
#include "support/polling.h"

namespace filbert {
namespace {

// Each predictor of a model usually has one width, but a mesh has another in every few rows.
constexpr std::size_t kMostRuns = 32;

std::size_t slot_count(std::size_t width) { return width * (width + 1) / 2; }

}  // namespace

LatentRows::LatentRows(SparseMatrix map, const SparseMatrix& pattern) : map_(std::move(map)) {
  pair_starts_.reserve(map_.rows);
  std::size_t pairs = 0;
  for (int row = 0; row < map_.rows; ++row) {
    const int width = map_.starts[row + 1] - map_.starts[row];
    if (runs_.size() <= kMostRuns && (runs_.empty() || width != runs_.back().width))
      runs_.push_back({row, width, pairs});
    pair_starts_.push_back(pairs);
    pairs += slot_count(width);
  }
  if (runs_.size() > kMostRuns) {
    runs_.clear();
  } else {
    pair_starts_ = std::vector<std::size_t>();
  }
  require_memory(static_cast<double>(pairs) * sizeof(int), "The design of the terms");
  slots_.reserve(pairs);
  windows_ = WindowRows::of(map_, pattern);
  find_stretches(pattern);
  // Where pairs repeat, a square of their places is quicker than a search for each.
  const std::size_t size = pattern.rows;
  std::vector<int> places(size * size < pairs ? size * size : 0);
  for (int node = 0; node < pattern.rows && !places.empty(); ++node) {
    for (int at = pattern.starts[node]; at < pattern.starts[node + 1]; ++at)
      places[node * size + pattern.indices[at]] = at;
  }
  for (int row = 0; row < map_.rows; ++row) {
    poll_now_and_then(row);
    for (int a = map_.starts[row]; a < map_.starts[row + 1]; ++a) {
      const int node = map_.indices[a];
      for (int b = map_.starts[row]; b < a; ++b) {
        const int other = map_.indices[b];
        slots_.push_back(places.empty() ? pattern.find(node, other) : places[node * size + other]);
      }
      slots_.push_back(pattern.starts[node + 1] - 1);
    }
  }
}

// Calls body(i, width, nodes, values, slots) for each row. The usual widths are constants, which
// lets the compiler unroll the loops over a row.
template <typename Body>
void LatentRows::for_rows(int first, std::size_t count, const Body& body) const {
  if (map_.entries() == 0) return;
  for (std::size_t k = 0; k < runs_.size(); ++k) {
    const Run& run = runs_[k];
    const int from = std::max(run.first, first);
    const int end = std::min(k + 1 < runs_.size() ? runs_[k + 1].first : map_.rows,
                             first + static_cast<int>(count));
    if (from >= end || run.width == 0) continue;
    const auto even = [&](auto width) {
      const int* nodes = &map_.indices[map_.starts[from]];
      const double* values = &map_.values[map_.starts[from]];
      const int* slots = &slots_[run.first_slot + (from - run.first) * slot_count(width)];
      const std::size_t before = from - first;
      for (std::size_t i = 0, rows = end - from; i < rows; ++i)
        body(before + i, width, nodes + i * width, values + i * width,
             slots + i * slot_count(width));
    };
    if (run.width == 1) {
      even(std::integral_constant<int, 1>());
    } else if (run.width == 2) {
      even(std::integral_constant<int, 2>());
    } else if (run.width == 3) {
      even(std::integral_constant<int, 3>());
    } else {
      even(run.width);
    }
  }
  if (!runs_.empty()) return;
  for (std::size_t i = 0; i < count; ++i) {
    const int at = map_.starts[first + i];
    body(i, map_.starts[first + i + 1] - at, map_.indices.data() + at, map_.values.data() + at,
         slots_.data() + pair_starts_[first + i]);
  }
}

// Calls body(node, z, by_row) for each stretch's share of the rows.
template <typename Body>
void LatentRows::for_stretches(int first, std::span<const double> by_row, const Body& body) const {
  const int end = first + static_cast<int>(by_row.size());
  auto next = std::ranges::upper_bound(stretches_, first);
  for (int from = first; from < end; from = *next++) {
    const int count = std::min(*next, end) - from;
    body(map_.indices[from], as_const_vector(std::span(map_.values).subspan(from, count)),
         as_const_vector(by_row.subspan(from - first, count)));
  }
}

void LatentRows::find_stretches(const SparseMatrix& pattern) {
  constexpr int kLongStretch = 8;
  if (runs_.size() != 1 || runs_[0].width != 1) return;
  for (int row = 1; row < map_.rows; ++row) {
    if (map_.indices[row] != map_.indices[row - 1]) stretches_.push_back(row);
    if (std::ssize(stretches_) > map_.rows / kLongStretch) {
      stretches_ = std::vector<int>();
      return;
    }
  }
  stretches_.push_back(map_.rows);
  for (int node = 0; node < pattern.rows; ++node) diagonal_.push_back(pattern.starts[node + 1] - 1);
}

void LatentRows::add_product(int first, std::span<const double> u, std::span<double> result) const {
  if (windows_) return windows_->add_product(first, u, result);
  for_rows(first, result.size(),
           [=](std::size_t i, auto width, const int* nodes, const double* z, const int*) {
             double sum = result[i];
             for (int a = 0; a < width; ++a) sum += z[a] * u[nodes[a]];
             result[i] = sum;
           });
}

void LatentRows::add_transposed(int first, std::span<const double> by_row,
                                std::span<double> result) const {
  if (windows_) return windows_->add_transposed(first, by_row, result);
  if (!stretches_.empty()) {
    return for_stretches(first, by_row, [&](int node, const auto& z, const auto& own) {
      result[node] += z.dot(own);
    });
  }
  for_rows(first, by_row.size(),
           [=](std::size_t i, auto width, const int* nodes, const double* z, const int*) {
             const double factor = by_row[i];
             for (int a = 0; a < width; ++a) result[nodes[a]] += z[a] * factor;
           });
}

void LatentRows::add_gram(int first, std::span<const double> weights,
                          std::span<double> values) const {
  if (windows_) return windows_->add_gram(first, weights, values);
  if (!stretches_.empty()) {
    return for_stretches(first, weights, [&](int node, const auto& z, const auto& own) {
      values[diagonal_[node]] += z.cwiseAbs2().dot(own);
    });
  }
  for_rows(first, weights.size(),
           [=](std::size_t i, auto width, const int*, const double* z, const int* slots) {
             for (int a = 0; a < width; ++a) {
               const double factor = weights[i] * z[a];
               for (int b = 0; b <= a; ++b) values[*slots++] += factor * z[b];
             }
           });
}

void LatentRows::add_variances(int first, std::span<const double> covariance,
                               std::span<double> result) const {
  if (windows_) return windows_->add_variances(first, covariance, result);
  for_rows(first, result.size(),
           [=](std::size_t i, auto width, const int*, const double* z, const int* slots) {
             double sum = result[i];
             for (int a = 0; a < width; ++a) {
               double before = 0;
               for (int b = 0; b < a; ++b) before += covariance[*slots++] * z[b];
               sum += z[a] * (2 * before + covariance[*slots++] * z[a]);
             }
             result[i] = sum;
           });
}

void LatentRows::covariance_with_row(int row, std::span<const double> covariance,
                                     std::span<double> result) const {
  for_rows(row, 1,
           [=](std::size_t, auto width, const int* nodes, const double* z, const int* slots) {
             for (int a = 0; a < width; ++a) {
               double sum = 0;
               for (int b = 0; b < a; ++b, ++slots) {
                 sum += covariance[*slots] * z[b];
                 result[nodes[b]] += covariance[*slots] * z[a];
               }
               result[nodes[a]] = sum + covariance[*slots++] * z[a];
             }
           });
}

}  // namespace filbert
