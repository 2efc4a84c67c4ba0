// Functions of Jets. Each either gives its own series, or is a formula in those that do.

#include <algorithm>
#include <cmath>
#include <optional>

#include "filbert/jet.h"
#include "latent/families/builtin.h"
#include "latent/families/sigmoid.h"
#include "latent/families/two_shapes.h"
#include "support/polynomial.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// Fills in the series of one function at a Jet's values.
class SeriesAt {
 public:
  explicit SeriesAt(const Jet& at) : x(at.values()), at_(at) {}

  // Empty if that derivative is not wanted.
  std::span<double> operator[](int order) {
    return std::span(series_[order]).first(order <= at_.order() ? x.size() : 0);
  }
  [[nodiscard]] Jet result() const { return at_.compose(series_); }

  // From the first derivative u of a logarithm, whose own is -u^2.
  Jet as_logarithm() {
    const auto u = (*this)[1];
    fill_rows((*this)[2], [&](auto i) { return -u[i] * u[i]; });
    fill_rows((*this)[3], [&](auto i) { return 2 * u[i] * u[i] * u[i]; });
    return result();
  }

  std::span<const double> x;

 private:
  const Jet& at_;
  Jet::Series series_;
};

template <typename Holds>
Jet compared(const Jet& a, const Jet& b, const Holds& holds) {
  Jet::Row left;
  Jet::Row right;
  a.derivative({}, left);
  b.derivative({}, right);
  fill_rows(left, [&](auto i) { return holds(left[i], right[i]) ? 1.0 : 0.0; });
  return Jet(left);
}

// The product of 1 + j / a for j below n. For small counts it costs far less than two gamma
// functions; for other n there is none.
std::optional<Jet> rising_product(const Jet& a, const Jet& n) {
  constexpr double kMostFactors = 24;
  constexpr double kLeastBase = 1e-10;  // so that it cannot overflow
  Jet::Row counts;
  n.derivative({}, counts);
  const double most = *std::ranges::max_element(counts);
  int unsuited = n.order() > 0 || most > kMostFactors ? 1 : 0;
  for (const double count : counts) unsuited += count == std::floor(count) ? 0 : 1;
  for (const double base : a.values()) unsuited += base > kLeastBase ? 0 : 1;
  if (unsuited > 0) return std::nullopt;
  if (most <= 1) return 1;

  // As a polynomial in s = 1 / a, with its derivatives.
  const Jet inverse = where(Jet(counts), 1 / a, 0);
  Jet::Row s;
  inverse.derivative({}, s);
  Jet::Series p{};
  p[0].fill(1);
  for (int j = 1; j < most; ++j) {
    Jet::Row slope;
    fill_rows(slope, [&](auto i) { return j < counts[i] ? j : 0.0; });
    for (int k = a.order(); k > 0; --k)
      fill_rows(p[k],
                [&](auto i) { return p[k][i] + slope[i] * (s[i] * p[k][i] + k * p[k - 1][i]); });
    fill_rows(p[0], [&](auto i) { return p[0][i] * (1 + slope[i] * s[i]); });
  }
  return inverse.compose(p);
}

}  // namespace

Jet operator-(const Jet& x) { return 0 - x; }

Jet operator/(const Jet& a, const Jet& b) {
  SeriesAt f(b);
  fill_rows(f[0], [&](auto i) { return 1 / f.x[i]; });
  for (int order = 1; order <= b.order(); ++order) {
    const auto inverse = f[0];
    const auto last = f[order - 1];
    fill_rows(f[order], [&](auto i) { return -order * last[i] * inverse[i]; });
  }
  return a * f.result();
}

Jet is_equal(const Jet& a, const Jet& b) { return compared(a, b, std::equal_to{}); }
Jet is_less(const Jet& a, const Jet& b) { return compared(a, b, std::less{}); }

Jet square(const Jet& x) { return x * x; }

Jet exp(const Jet& x) {
  SeriesAt f(x);
  vector_exp(f.x, f[0]);
  for (int order = 1; order <= x.order(); ++order) std::ranges::copy(f[0], f[order].begin());
  return f.result();
}

Jet log(const Jet& x) {
  SeriesAt f(x);
  vector_log(f.x, f[0]);
  fill_rows(f[1], [&](auto i) { return 1 / f.x[i]; });
  return f.as_logarithm();
}

Jet log1p(const Jet& x) {
  SeriesAt f(x);
  vector_log1p(f.x, f[0]);
  fill_rows(f[1], [&](auto i) { return 1 / (1 + f.x[i]); });
  return f.as_logarithm();
}

Jet softplus(const Jet& x) {
  SeriesAt f(x);
  const Sigmoid s(f.x, Sigmoid::Logs::kCompute);
  fill_rows(f[0], [&](auto i) { return std::max(f.x[i], 0.0) + s.excess[i]; });
  fill_rows(f[1], [&](auto i) { return s.p[i]; });
  fill_rows(f[2], [&](auto i) { return s.p[i] * s.q[i]; });
  fill_rows(f[3], [&](auto i) { return s.p[i] * s.q[i] * (s.q[i] - s.p[i]); });
  return f.result();
}

Jet log1m_exp(const Jet& x) {
  constexpr double kNearZero = -0.1;  // above this, a series gives 1 - exp(x)
  constexpr std::array kSeries{1.0,       1.0 / 2,    1.0 / 6,     1.0 / 24,     1.0 / 120,
                               1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
  SeriesAt f(x);
  Jet::Row odds;
  vector_exp(f.x, odds);
  const auto rest = f[0];
  fill_rows(rest, [&](auto i) {
    return f.x[i] > kNearZero ? -f.x[i] * polynomial(kSeries, f.x[i]) : 1 - odds[i];
  });
  fill_rows(std::span(odds).first(f[1].size()), [&](auto i) { return odds[i] / rest[i]; });
  vector_log(rest, rest);
  fill_rows(f[1], [&](auto i) { return -odds[i]; });
  fill_rows(f[2], [&](auto i) { return -odds[i] * (1 + odds[i]); });
  fill_rows(f[3], [&](auto i) { return -odds[i] * (1 + odds[i]) * (1 + 2 * odds[i]); });
  return f.result();
}

Jet log_add_exp(const Jet& a, const Jet& b) {
  const Jet rises = is_less(a, b);
  const Jet larger = where(rises, b, a);
  return larger + softplus(where(rises, a, b) - larger);
}

Jet stirling_error(const Jet& x) {
  SeriesAt f(x);
  const ScaledDerivatives scaled = stirling_errors(f.x, x.order());
  fill_rows(f[0], [&](auto i) { return scaled.value[i]; });
  fill_rows(f[1], [&](auto i) { return scaled.first[i] / f.x[i]; });
  fill_rows(f[2], [&](auto i) { return scaled.second[i] / (f.x[i] * f.x[i]); });
  fill_rows(f[3], [&](auto i) { return scaled.third[i] / (f.x[i] * f.x[i] * f.x[i]); });
  return f.result();
}

Jet log_gamma(const Jet& x) { return (x - 0.5) * log(x) - x + (kLogTwoPi / 2 + stirling_error(x)); }

Jet log_rising_excess(const Jet& a, const Jet& n) {
  if (const std::optional<Jet> product = rising_product(a, n)) return log(*product);
  const Jet sum = a + n;
  return (sum - 0.5) * log1p(n / a) - n + (stirling_error(sum) - stirling_error(a));
}

Jet log_factorial(const Jet& n) {
  static const auto known = [] {
    std::array<double, 256> table;
    fill_rows(table, [](auto k) { return log_gamma(static_cast<double>(k + 1)); });
    return table;
  }();
  SeriesAt f(n);
  fill_rows(f[0], [&](auto i) {
    return f.x[i] < known.size() ? known[static_cast<std::size_t>(f.x[i])] : log_gamma(f.x[i] + 1);
  });
  return f.result();
}

Jet normal_log_cdf(const Jet& x) {
  SeriesAt f(x);
  const auto value = f[0];
  const auto hazard = f[1];
  fill_rows(value, [&](auto i) { return normal_log_cdf(f.x[i]); });
  fill_rows(hazard, [&](auto i) { return -(f.x[i] * f.x[i] + kLogTwoPi) / 2 - value[i]; });
  vector_exp(hazard, hazard);
  fill_rows(f[2], [&](auto i) { return -hazard[i] * (hazard[i] + f.x[i]); });
  fill_rows(f[3], [&](auto i) {
    const double excess = hazard[i] + f.x[i];
    return hazard[i] * (excess * (excess + hazard[i]) - 1);
  });
  return f.result();
}

}  // namespace filbert
