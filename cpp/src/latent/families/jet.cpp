// The arithmetic of truncated Taylor series. A term is the coefficient of one monomial, for all
// rows.

#include "filbert/jet.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <functional>

namespace filbert {
namespace {

// A monomial is coded by the power of each variable, in a base that no product can carry in.
constexpr int kPowerBase = 2 * Jet::kOrder + 1;
constexpr int kMonomialCount = 35;

struct Monomials {
  std::array<int, kMonomialCount> codes{};  // by rising degree
  std::array<int, kMonomialCount> degrees{};
  std::array<double, kMonomialCount> factorials{};  // from a coefficient to its derivative
  std::array<std::array<std::int8_t, kMonomialCount>, kMonomialCount> products{};
  std::array<std::uint64_t, Jet::kOrder + 1> up_to_degree{};

  constexpr Monomials() noexcept {
    int count = 0;
    for (int degree = 0; degree <= Jet::kOrder; ++degree) {
      for (int code = 0; code < kPowerBase * kPowerBase * kPowerBase * kPowerBase; ++code) {
        int sum = 0;
        double factorial = 1;
        for (int rest = code; rest > 0; rest /= kPowerBase) {
          sum += rest % kPowerBase;
          for (int factor = 2; factor <= rest % kPowerBase; ++factor) factorial *= factor;
        }
        if (sum != degree) continue;
        codes[count] = code;
        degrees[count] = degree;
        factorials[count++] = factorial;
      }
      up_to_degree[degree] = (std::uint64_t{1} << count) - 1;
    }
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < count; ++j) {
        products[i][j] = static_cast<std::int8_t>(
            std::find(codes.begin(), codes.end(), codes[i] + codes[j]) - codes.begin());
      }
    }
  }
};

const Monomials kMonomials;
constexpr Jet::Row kZeros{};

constexpr std::uint64_t bit_of(int term) { return std::uint64_t{1} << term; }

template <typename Body>
void for_terms(std::uint64_t terms, const Body& body) {
  for (; terms != 0; terms &= terms - 1) body(std::countr_zero(terms));
}

// Eigen's packets make the loops over rows vector code. Compilers leave some of them scalar.
using Lanes = Eigen::Array<double, Jet::kRows, 1>;
Eigen::Map<Lanes> lanes(Jet::Row& row) { return Eigen::Map<Lanes>(row.data()); }
Eigen::Map<const Lanes> lanes(const Jet::Row& row) { return Eigen::Map<const Lanes>(row.data()); }

}  // namespace

Jet::Jet(double value) : uniform_(true) { terms_[0].fill(value); }

Jet::Jet(std::span<const double> values) : uniform_(values.size() == 1) {
  std::fill(std::ranges::copy(values, terms_[0].begin()).out, terms_[0].end(), values[0]);
}

Jet& Jet::operator=(const Jet& other) noexcept {  // NOLINT(cert-oop54-cpp): it owns nothing
  present_ = other.present_;
  order_ = other.order_;
  uniform_ = other.uniform_;
  for_terms(present_, [&](int term) { lanes(terms_[term]) = lanes(other.terms_[term]); });
  return *this;
}

void Jet::vary(int variable, int order) {
  order_ = order;
  if (order == 0) return;
  present_ |= bit_of(1 + variable);
  terms_[1 + variable].fill(1);
}

void Jet::derivative(std::initializer_list<int> variables, std::span<double> out) const {
  int term = 0;
  for (const int variable : variables)
    term = static_cast<std::uint8_t>(kMonomials.products[term][1 + variable]);
  const Row& source = (present_ & bit_of(term)) != 0 ? terms_[term] : kZeros;
  const double factorial = kMonomials.factorials[term];
  for (std::size_t row = 0; row < out.size(); ++row) out[row] = factorial * source[row];
}

template <typename Combine>
Jet Jet::term_by_term(const Jet& a, const Jet& b, const Combine& combine) {
  Jet result(a.present_ | b.present_, std::max(a.order_, b.order_), a.uniform_ && b.uniform_);
  for_terms(result.present_, [&](int term) {
    const Row& left = (a.present_ & bit_of(term)) != 0 ? a.terms_[term] : kZeros;
    const Row& right = (b.present_ & bit_of(term)) != 0 ? b.terms_[term] : kZeros;
    lanes(result.terms_[term]) = combine(lanes(left), lanes(right));
  });
  return result;
}

// Of only these terms of each.
Jet Jet::product(const Jet& a, Terms of_a, const Jet& b, Terms of_b) {
  Jet result(0, std::max(a.order_, b.order_), a.uniform_ && b.uniform_);
  for_terms(of_a, [&](int i) {
    for_terms(of_b & kMonomials.up_to_degree[result.order_ - kMonomials.degrees[i]], [&](int j) {
      const int term = static_cast<std::uint8_t>(kMonomials.products[i][j]);
      const Row& before = (result.present_ & bit_of(term)) != 0 ? result.terms_[term] : kZeros;
      lanes(result.terms_[term]) = lanes(before) + lanes(a.terms_[i]) * lanes(b.terms_[j]);
      result.present_ |= bit_of(term);
    });
  });
  return result;
}

// With d the part that varies, f(x + d) = f + f' d + f'' d^2 / 2 + f''' d^3 / 6.
Jet Jet::compose(const Series& series) const {
  Jet result(1, order_, uniform_);
  Row factor;
  const auto take = [&](int order, double share) {
    if (uniform_) return factor.fill(share * series[order][0]);
    lanes(factor) = share * lanes(series[order]);
  };
  const auto add = [&](const Jet& power, Terms terms) {
    for_terms(terms, [&](int term) {
      const Row& before = (result.present_ & bit_of(term)) != 0 ? result.terms_[term] : kZeros;
      lanes(result.terms_[term]) = lanes(before) + lanes(factor) * lanes(power.terms_[term]);
    });
    result.present_ |= terms;
  };
  take(0, 1);
  lanes(result.terms_[0]) = lanes(factor);
  const Terms varying = present_ & ~bit_of(0);
  if (varying == 0) return result;
  take(1, 1);
  add(*this, varying);
  if (order_ == 1) return result;
  const Jet squared = product(*this, varying, *this, varying);
  take(2, 0.5);
  add(squared, squared.present_);
  if (order_ == 2) return result;
  const Jet cubed = product(squared, squared.present_, *this, varying);
  take(3, 1.0 / 6);
  add(cubed, cubed.present_);
  return result;
}

Jet operator+(const Jet& a, const Jet& b) {
  return Jet::term_by_term(a, b, [](const auto& left, const auto& right) { return left + right; });
}

Jet operator-(const Jet& a, const Jet& b) {
  return Jet::term_by_term(a, b, [](const auto& left, const auto& right) { return left - right; });
}

Jet operator*(const Jet& a, const Jet& b) { return Jet::product(a, a.present_, b, b.present_); }

Jet& Jet::operator+=(const Jet& other) { return *this = *this + other; }
Jet& Jet::operator-=(const Jet& other) { return *this = *this - other; }

Jet where(const Jet& condition, const Jet& then, const Jet& otherwise) {
  const Jet::Row& holds = condition.terms_[0];
  Jet result = Jet::term_by_term(then, otherwise, [&](const auto& left, const auto& right) {
    return lanes(holds).select(left, right);
  });
  result.uniform_ = result.uniform_ && condition.uniform_;
  return result;
}

}  // namespace filbert
