#include "support/conditional_bernoulli.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "filbert/cancellation.h"
#include "filbert/memory.h"

// A factor common to all the odds changes no conditional probability. It is chosen so that about
// the right number of marks is expected. The recursions then add and multiply probabilities, which
// cannot overflow or cancel, and what underflows is negligible.

namespace filbert {
namespace {

// With so many marks too many or too few expected, the condition is still far from underflow.
constexpr double kMostSurplusMarks = 16;
// A product of so many factors of at most 2 cannot overflow.
constexpr int kFactorsInProduct = 512;
// Tables with fewer entries take no time and no memory worth a check.
constexpr std::size_t kLargeTable = 1 << 16;

template <int Width>
using Abreast = Eigen::Array<double, Width, 1>;

template <int Width, typename Values>
auto abreast(Values& values, std::ptrdiff_t i) {
  return Abreast<Width>::Map(values.data() + i * Width);
}

// The numbers of marks before a row from which the total can still be reached.
std::pair<int, int> reachable_marks(int row, int rows, int marks) {
  return {std::max(0, marks - (rows - row)), std::min(row, marks)};
}

// A table's row has a zero on each side, for k = -1 and k = marks + 1.
std::ptrdiff_t table_entry(int row, int k, int marks) {
  return std::ptrdiff_t{row} * (marks + 3) + k + 1;
}

void fill_with_zeros(std::vector<double>& table, std::size_t size) {
  table.clear();
  table.reserve(size);
  while (table.size() + kLargeTable < size) {
    stop_if_cancelled();
    table.resize(table.size() + kLargeTable);
  }
  table.resize(size);
}

}  // namespace

template <int Width>
void ConditionalBernoulli<Width>::set(std::span<const double> log_odds, int cases) {
  const int rows = static_cast<int>(log_odds.size() / Width);
  mirrored_ = cases > rows - cases;
  reshape(rows, std::min(cases, rows - cases));
  tilt(log_odds);
  fill_tables();
}

// Entries that cannot be reached are never written, so they stay zero while the shape does.
template <int Width>
void ConditionalBernoulli<Width>::reshape(int rows, int marks) {
  if (rows == rows_ && marks == marks_) return;
  const auto size = static_cast<std::size_t>(table_entry(rows + 1, -1, marks)) * Width;
  if (size > std::max(kLargeTable, before_.capacity())) {
    require_memory(2.0 * sizeof(double) * static_cast<double>(size),
                   "The exact likelihood of a stratum with so many cases and controls");
  }
  rows_ = 0;  // in case this is cancelled
  fill_with_zeros(before_, size);
  fill_with_zeros(after_, size);
  for (auto* by_row : {&p_, &q_, &marked_, &unmarked_}) by_row->resize(std::size_t{Width} * rows);
  log_normaliser_.resize(Width);
  rows_ = rows;
  marks_ = marks;
}

// Sets p and q, and the normaliser but for the chance of the condition.
template <int Width>
void ConditionalBernoulli<Width>::tilt(std::span<const double> log_odds) {
  using Values = Abreast<Width>;
  const double sign = mirrored_ ? -1 : 1;
  // The rows that are likeliest to be marked start above even odds, and the others below.
  scratch_.assign(std::size_t{Width} * (marks_ + 1), -std::numeric_limits<double>::infinity());
  for (int j = 0; j < rows_; ++j) {
    Values value = sign * abreast<Width>(log_odds, j);
    for (int k = 0; k <= std::min(j, marks_); ++k) {
      const Values held = abreast<Width>(scratch_, k);
      abreast<Width>(scratch_, k) = held.max(value);
      value = held.min(value);
    }
  }
  const Values middle =
      (abreast<Width>(scratch_, std::max(marks_ - 1, 0)) + abreast<Width>(scratch_, marks_)) / 2;

  for (Values shift = Values::Zero();;) {
    Values surplus = Values::Constant(-marks_);
    Values variance = Values::Zero();
    Values logarithm = sign * (mirrored_ ? rows_ - marks_ : marks_) * (middle - shift);
    Values product = Values::Ones();
    for (int j = 0; j < rows_; ++j) {
      const Values tilted = (sign * abreast<Width>(log_odds, j) - middle) + shift;
      const Values decay = (-tilted.abs()).exp();
      const Values share = (1 + decay).inverse();
      const Values p = (tilted > 0).select(share, decay * share);
      const Values q = (tilted > 0).select(decay * share, share);
      abreast<Width>(p_, j) = p;
      abreast<Width>(q_, j) = q;
      surplus += p;
      variance += p * q;
      logarithm += (sign * tilted).max(0.0);
      product *= 1 + decay;
      if ((j + 1) % kFactorsInProduct == 0)
        logarithm += std::exchange(product, Values::Ones()).log();
    }
    abreast<Width>(log_normaliser_, 0) = logarithm + product.log();
    if (!(surplus.abs() > kMostSurplusMarks).any()) return;
    // Newton's step, damped so that it cannot overshoot.
    const Values step = surplus.sign() * (1 + surplus.abs() / variance).log();
    shift = (surplus.abs() > kMostSurplusMarks).select(shift - step, shift);
  }
}

template <int Width>
void ConditionalBernoulli<Width>::fill_tables() {
  using Values = Abreast<Width>;
  const int marks = marks_;
  const auto entry = [marks](std::vector<double>& table, int j, int k) {
    return abreast<Width>(table, table_entry(j, k, marks));
  };
  const bool is_slow = before_.size() > kLargeTable;
  entry(before_, 0, 0).setOnes();
  for (int j = 0; j < rows_; ++j) {
    if (is_slow) stop_if_cancelled();
    const Values p = abreast<Width>(p_, j);
    const Values q = abreast<Width>(q_, j);
    const auto [fewest, most] = reachable_marks(j + 1, rows_, marks);
    for (int k = fewest; k <= most; ++k) {
      entry(before_, j + 1, k) = p * entry(before_, j, k - 1) + q * entry(before_, j, k);
    }
  }
  abreast<Width>(log_normaliser_, 0) += entry(before_, rows_, marks).log();
  entry(after_, rows_, marks) = entry(before_, rows_, marks).inverse();
  for (int j = rows_ - 1; j >= 0; --j) {
    if (is_slow) stop_if_cancelled();
    const Values p = abreast<Width>(p_, j);
    const Values q = abreast<Width>(q_, j);
    Values marked = Values::Zero();
    Values unmarked = Values::Zero();
    const auto [fewest, most] = reachable_marks(j, rows_, marks);
    for (int k = fewest; k <= most; ++k) {
      const Values with_mark = p * entry(after_, j + 1, k + 1);
      const Values without = q * entry(after_, j + 1, k);
      entry(after_, j, k) = with_mark + without;
      marked += entry(before_, j, k) * with_mark;
      unmarked += entry(before_, j, k) * without;
    }
    abreast<Width>(marked_, j) = marked;
    abreast<Width>(unmarked_, j) = unmarked;
  }
}

// Beside the chance of k marks so far, it carries the expectation on that event of the sum of x
// times the centred indicators. Centring each one first keeps the digits of a nearly certain row.
template <int Width>
void ConditionalBernoulli<Width>::half_covariance_times(std::span<const double> x,
                                                        std::span<double> out) {
  using Values = Abreast<Width>;
  const auto columns = std::ssize(x) / Width / rows_;
  const int marks = marks_;
  scratch_.assign(columns * Width * (marks + 2), 0);
  const std::span<double> carried = scratch_;
  for (int j = 0; j < rows_; ++j) {
    if (before_.size() > kLargeTable) stop_if_cancelled();
    const Values p = abreast<Width>(p_, j);
    const Values q = abreast<Width>(q_, j);
    const Values rise = p * abreast<Width>(unmarked_, j);
    const Values fall = q * abreast<Width>(marked_, j);
    const Values own = abreast<Width>(marked_, j) * abreast<Width>(unmarked_, j) / 2;
    const std::ptrdiff_t row = j * columns;
    for (int i = 0; i < columns; ++i)
      abreast<Width>(out, row + i) = own * abreast<Width>(x, row + i);
    // Downwards, so that each entry is read before it is replaced.
    const int fewest = reachable_marks(j, rows_, marks).first;
    for (int k = std::min(j + 1, marks); k >= fewest; --k) {
      const std::ptrdiff_t here = table_entry(j, k, marks);
      const std::ptrdiff_t next = table_entry(j + 1, k, marks);
      const Values ahead =
          rise * abreast<Width>(after_, next + 1) - fall * abreast<Width>(after_, next);
      const Values behind =
          rise * abreast<Width>(before_, here - 1) - fall * abreast<Width>(before_, here);
      for (int i = 0; i < columns; ++i) {
        auto sum = abreast<Width>(carried, (k + 1) * columns + i);
        abreast<Width>(out, row + i) += ahead * sum;
        sum = q * sum + p * abreast<Width>(carried, k * columns + i) +
              behind * abreast<Width>(x, row + i);
      }
    }
  }
}

template <int Width>
void ConditionalBernoulli<Width>::covariance(std::span<double> out) {
  const std::ptrdiff_t n = rows_;
  std::vector<double> identity(n * n * Width);
  for (int j = 0; j < n; ++j) abreast<Width>(identity, j * n + j).setOnes();
  half_covariance_times(identity, out);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) abreast<Width>(out, i * n + j) = abreast<Width>(out, j * n + i);
    abreast<Width>(out, j * n + j) *= 2;
  }
}

template <int Width>
void ConditionalBernoulli<Width>::draw(Random& random, std::span<double> out) const
  requires(Width == 1)
{
  for (int j = 0, k = 0; j < rows_; ++j) {
    const double with_mark = p_[j] * after_[table_entry(j + 1, k + 1, marks_)];
    const bool marked = random.uniform() * after_[table_entry(j, k, marks_)] < with_mark;
    k += marked ? 1 : 0;
    out[j] = marked != mirrored_ ? 1 : 0;
  }
}

template <int Width>
double ConditionalBernoulli<Width>::at_most(int cases, int first, int count) const
  requires(Width == 1)
{
  std::vector<double> inside(std::min(count, marks_) + 1);  // by the marks among those rows
  inside[0] = 1;
  for (int j = first; j < first + count; ++j) {
    for (auto k = std::ssize(inside) - 1; k >= 0; --k)
      inside[k] = q_[j] * inside[k] + (k > 0 ? p_[j] * inside[k - 1] : 0);
  }
  double sum = 0;
  for (int own = 0; own < std::ssize(inside); ++own) {
    if ((mirrored_ ? count - own : own) > cases) continue;
    for (int k = 0; k + own <= marks_; ++k) {
      sum += before_[table_entry(first, k, marks_)] * inside[own] *
             after_[table_entry(first + count, k + own, marks_)];
    }
  }
  return sum;
}

template class ConditionalBernoulli<1>;
template class ConditionalBernoulli<4>;

}  // namespace filbert
