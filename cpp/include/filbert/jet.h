#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

// A family writes its log density once, in Jets, and all of its derivatives follow.

namespace filbert {

// A number for each of a few rows, with its Taylor series in a few variables. Arithmetic on it
// works on all the rows at once, so a formula has `where` in place of `if`.
class Jet {
 public:
  static constexpr int kRows = 32;
  static constexpr int kVariables = 4;
  static constexpr int kOrder = 3;
  using Row = std::array<double, kRows>;
  // A function and its first three derivatives, at each row's value.
  using Series = std::array<Row, kOrder + 1>;

  Jet() : Jet(0.0) {}
  Jet(double value);  // NOLINT(misc-explicit-constructor): numbers take part in formulas
  // At least one value, and at most kRows.
  explicit Jet(std::span<const double> values);
  Jet(const Jet& other) noexcept { *this = other; }
  Jet& operator=(const Jet& other) noexcept;
  ~Jet() = default;

  // Makes a constant the variable with this number, whose derivatives are wanted to this order.
  void vary(int variable, int order);

  [[nodiscard]] int order() const { return order_; }
  // One value if all rows are known to share it, or else kRows.
  [[nodiscard]] std::span<const double> values() const {
    return std::span(terms_[0]).first(uniform_ ? 1 : kRows);
  }
  // Writes the derivative in these variables, or with none the value, for the first rows.
  void derivative(std::initializer_list<int> variables, std::span<double> out) const;

  // A function of this, from its series at values(), which is needed up to order().
  [[nodiscard]] Jet compose(const Series& series) const;

  Jet& operator+=(const Jet& other);
  Jet& operator-=(const Jet& other);
  friend Jet operator+(const Jet& a, const Jet& b);
  friend Jet operator-(const Jet& a, const Jet& b);
  friend Jet operator*(const Jet& a, const Jet& b);
  // Row by row. Both sides are computed, and a NaN in the one that is not chosen does no harm.
  friend Jet where(const Jet& condition, const Jet& then, const Jet& otherwise);

 private:
  static constexpr int kTerms = 35;  // the monomials of those variables, up to that order
  using Terms = std::uint64_t;       // a bit for each

  Jet(Terms present, int order, bool uniform)
      : present_(present), order_(order), uniform_(uniform) {}
  template <typename Combine>
  static Jet term_by_term(const Jet& a, const Jet& b, const Combine& combine);
  static Jet product(const Jet& a, Terms of_a, const Jet& b, Terms of_b);

  Terms present_ = 1;  // the other terms are zero, and are never read or written
  int order_ = 0;
  bool uniform_ = false;
  alignas(64) std::array<Row, kTerms> terms_;
};

Jet operator-(const Jet& x);
Jet operator/(const Jet& a, const Jet& b);
// 1 in the rows where they hold, and 0 in the others.
Jet is_equal(const Jet& a, const Jet& b);
Jet is_less(const Jet& a, const Jet& b);

Jet square(const Jet& x);
Jet exp(const Jet& x);
Jet log(const Jet& x);
Jet log1p(const Jet& x);
Jet softplus(const Jet& x);   // log(1 + exp(x))
Jet log1m_exp(const Jet& x);  // log(1 - exp(x)), for x below 0
Jet log_add_exp(const Jet& a, const Jet& b);
Jet log_gamma(const Jet& x);
// log_gamma(x) less Stirling's formula, which is about 1 / (12 x).
Jet stirling_error(const Jet& x);
// log_gamma(a + n) - log_gamma(a) - n log(a), which keeps its digits as a grows.
Jet log_rising_excess(const Jet& a, const Jet& n);
// log(n!), for whole numbers that are data.
Jet log_factorial(const Jet& n);
Jet normal_log_cdf(const Jet& x);

}  // namespace filbert
