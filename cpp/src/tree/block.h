#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

// Dense algebra for matrices of a few rows, whose size is known only at run time. A fit makes
// millions of these calls, so rows are padded to whole vectors and no loop has a remainder.
// A kernel may write anything to the padding: its output must reach the matrix's right edge.

namespace filbert::tree {

inline constexpr int kLanes = 4;
// Neighbouring doubles in a register.
using LaneSum [[gnu::vector_size(kLanes * sizeof(double))]] = double;
// As many in memory, at any alignment. Clang would forget a lowered alignment on a reference to the
// vector type itself.
struct [[gnu::packed, gnu::may_alias]] Lanes {
  LaneSum all;
};

constexpr int padded(int columns) { return (columns + kLanes - 1) / kLanes * kLanes; }
inline Lanes& lanes(void* first) { return *static_cast<Lanes*>(first); }

// A view of a matrix. As with a span, a constant view can change its elements.
struct Block {
  double* data = nullptr;
  int rows = 0;
  int columns = 0;
  int stride = 0;

  double* row(int i) const { return data + std::ptrdiff_t{i} * stride; }
  double& operator()(int i, int j) const { return row(i)[j]; }
  Block part(int i, int j, int height, int width) const {
    return {row(i) + j, height, width, stride};
  }
  Block band(int first, int height) const { return part(first, 0, height, columns); }
  Block corner(int size) const { return part(0, 0, size, size); }
};

// Many matrices of one size, filled with zeros. It can be moved, which keeps views of it valid.
class Blocks {
 public:
  Blocks(std::size_t count, int rows, int columns)
      : rows_(rows),
        columns_(columns),
        each_(static_cast<std::size_t>(rows) * padded(columns)),
        values_(count * each_ + kLanes) {}  // a view that starts inside a row reads past its end
  Blocks(Blocks&&) = default;
  Blocks& operator=(Blocks&&) = default;

  Block operator[](std::size_t i) const {
    return {values_.data() + i * each_, rows_, columns_, padded(columns_)};
  }
  void clear() const { std::ranges::fill(values_, 0.0); }

 private:
  int rows_;
  int columns_;
  std::size_t each_;
  mutable std::vector<double> values_;
};

// One matrix with storage of its own.
class OwnedBlock : public Block {
 public:
  OwnedBlock(int height, int width) : storage_(1, height, width) { Block::operator=(storage_[0]); }

 private:
  Blocks storage_;
};

// A product of many positive factors, which takes a logarithm only when it must.
class LogProduct {
 public:
  void times(double factor) {
    product_ *= factor;
    if (product_ < 1e100 && product_ > 1e-100) return;
    folded_ += std::log(product_);
    product_ = 1;
  }
  double log() const { return folded_ + std::log(product_); }

 private:
  double product_ = 1;
  double folded_ = 0;
};

// Calls update(out's lanes, i, j) for each vector of `out`.
template <typename Update>
void for_each_vector(const Block& out, const Update& update) {
  const auto [data, rows, columns, stride] = out;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; j += kLanes) {
      update(lanes(data + std::ptrdiff_t{i} * stride + j), i, j);
    }
  }
}

inline void set_zero(const Block& out) {
  for_each_vector(out, [](Lanes& value, int, int) { value.all = LaneSum{}; });
}

// out = scale * a
inline void assign(const Block& out, Block a, double scale = 1) {
  for_each_vector(out,
                  [=](Lanes& value, int i, int j) { value.all = scale * lanes(&a(i, j)).all; });
}

// out += scale * a
inline void add(const Block& out, Block a, double scale = 1) {
  for_each_vector(out,
                  [=](Lanes& value, int i, int j) { value.all += scale * lanes(&a(i, j)).all; });
}

inline void add_to_diagonal(const Block& out, double amount) {
  for (int i = 0; i < out.rows; ++i) out(i, i) += amount;
}

// out = a b
void multiply(const Block& out, const Block& a, const Block& b);
// out += scale * a' b
void add_cross_product(const Block& out, const Block& a, const Block& b, double scale = 1);

// Steps of elimination, on the columns of one row that come before `end`.
inline void subtract_row(double* row, double factor, double* other, int first, int end) {
  for (int j = first; j < end; j += kLanes) lanes(row + j).all -= factor * lanes(other + j).all;
}
inline void scale_row(double* row, double factor, int end) {
  for (int j = 0; j < end; j += kLanes) lanes(row + j).all *= factor;
}

inline double dot(const double* x, const double* y, int size) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += x[i] * y[i];
  return sum;
}

// out = a x
inline void apply(double* out, const Block& a, const double* x) {
  for (int i = 0; i < a.rows; ++i) out[i] = dot(a.row(i), x, a.columns);
}

// x' a x
inline double quadratic_form(const Block& a, const double* x) {
  double sum = 0;
  for (int i = 0; i < a.rows; ++i) sum += x[i] * dot(a.row(i), x, a.columns);
  return sum;
}

inline double trace(const Block& a) {
  double sum = 0;
  for (int i = 0; i < a.rows; ++i) sum += a(i, i);
  return sum;
}

// Inverts a positive definite matrix in place, and returns its determinant. The logarithm of that
// is not finite if the matrix is not positive definite.
LogProduct invert(Block a);

// out = (I + scale * a)^-1. Returns the determinant of I + scale * a.
inline LogProduct invert_shifted(const Block& out, const Block& a, double scale) {
  assign(out, a, scale);
  add_to_diagonal(out, 1);
  return invert(out);
}

// Replaces `right` by a^-1 right, destroys `a`, and returns the size of its determinant.
LogProduct solve_in_place(Block a, Block right);

}  // namespace filbert::tree
