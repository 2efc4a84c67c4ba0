#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/terms/margin.h"
#include "latent/terms/matrices.h"
#include "sparse/conditional_gaussian.h"
#include "sparse/operations.h"
#include "support/dense.h"
#include "support/text.h"

// The precision is sum(P_d / sd_d^2), where P_d is the Kronecker product of margin d's penalty and
// the other margins' masses. Each margin has a basis in which its penalty is diagonal and its mass
// is the identity. In the product of those bases the determinant is a product of sums.

namespace filbert::terms {
namespace {

constexpr int kMostAxes = 4;  // a row has 4^axes entries
// A variance of less than this share of another axis's cannot be told from 0, and its penalty would
// round the other away.
constexpr double kLeastVarianceShare = 1e-7;
// Beyond this, rounding hides how the lines of a product differ among all but the farthest rows.
constexpr double kMostUnevenness = 7e5;

template <typename Factor>
SparseMatrix product_over(std::span<const Margin> margins, const Factor& factor) {
  SparseMatrix result = SparseMatrix::identity(1);
  for (const Margin& margin : margins) result = kronecker(result, factor(margin));
  return result;
}

// Calls visit(place, digits) for each element of a product, in Kronecker's order.
template <typename Count, typename Visit>
void for_combinations(std::span<const Margin> margins, const Count& count, const Visit& visit) {
  int total = 1;
  for (const Margin& margin : margins) total *= std::invoke(count, margin);
  std::vector<int> digits(margins.size());
  for (int place = 0; place < total; ++place) {
    int rest = place;
    for (std::size_t d = margins.size(); d-- > 0; rest /= std::invoke(count, margins[d]))
      digits[d] = rest % std::invoke(count, margins[d]);
    visit(place, digits);
  }
}

// Whether a product of the margins' functions is constant along a margin that is centred.
bool is_centred_away(std::span<const Margin> margins, std::span<const int> digits) {
  for (std::size_t d = 0; d < margins.size(); ++d) {
    if (margins[d].centred && digits[d] == 0) return true;
  }
  return false;
}

bool is_constrained(std::span<const Margin> margins, std::span<const int> digits) {
  for (std::size_t d = 0; d < margins.size(); ++d) {
    if (digits[d] >= margins[d].free_count()) return is_centred_away(margins, digits);
  }
  return true;
}

void constrain_smooth(std::span<const Margin> margins, TermLayout& layout) {
  std::vector<Triplet> chosen;
  for_combinations(margins, &Margin::size, [&](int place, std::span<const int> digits) {
    if (is_constrained(margins, digits))
      chosen.push_back({static_cast<int>(chosen.size()), place, 1});
  });
  layout.constraints =
      product(SparseMatrix::from_triplets(static_cast<int>(chosen.size()), layout.size(), chosen),
              product_over(margins, [](const Margin& margin) { return margin.functionals; }));
}

void free_lines(std::span<const Margin> margins, TermLayout& layout) {
  std::vector<Triplet> chosen;
  for_combinations(margins, &Margin::free_count, [&](int place, std::span<const int> digits) {
    int pin = 0;
    std::string name;
    for (std::size_t d = 0; d < margins.size(); ++d) {
      pin = pin * margins[d].size() + margins[d].pins[digits[d]];
      if (digits[d] > 0) name += (name.empty() ? "" : ":") + margins[d].name;
    }
    layout.pins.push_back(pin);
    if (place == 0 || is_centred_away(margins, digits)) return;
    chosen.push_back({place, static_cast<int>(chosen.size()), 1});
    layout.line_names.push_back(margins.size() == 1 ? "slope" : name + ".slope");
  });
  const SparseMatrix all = product_over(margins, [](const Margin& margin) { return margin.free; });
  layout.lines = product(
      all, SparseMatrix::from_triplets(all.columns, static_cast<int>(chosen.size()), chosen));
}

Matrix as_dense(const SparseMatrix& matrix) {
  Matrix result = Matrix::Zero(matrix.rows, matrix.columns);
  for (const auto& [row, column, value] : triplets_of(matrix)) result(row, column) = value;
  return result;
}

// The penalty's eigenvalues against the mass. Those of a centred margin are of the splines that sum
// to zero, after a 0 for the constant.
Vector stiffnesses(const Margin& margin) {
  Matrix basis = Matrix::Identity(margin.size(), margin.size());
  if (margin.centred) {
    const Matrix sums = as_dense(margin.functionals).topRows(1).transpose();
    basis = Spectrum(times(sums, Matrix(sums.transpose()))).vectors.leftCols(margin.size() - 1);
  }
  DenseCholesky root;
  root.factorize(sandwich(basis.transpose(), as_dense(margin.mass)));
  root.whiten_columns(basis);
  Vector result = Vector::Zero(margin.size());
  result.tail(basis.cols()) =
      Spectrum(sandwich(basis.transpose(), as_dense(margin.penalty))).values.cwiseAbs();
  result.head(margin.free_count()).setZero();
  return result;
}

// For each direction that the constraints leave, its share of stiffness along each margin.
std::vector<double> stiffness_shares(std::span<const Margin> margins) {
  std::vector<Vector> own;
  for (const Margin& margin : margins) own.push_back(stiffnesses(margin));
  std::vector<double> shares;
  Vector one(std::ssize(margins));
  for_combinations(margins, &Margin::size, [&](int /*place*/, std::span<const int> digits) {
    if (is_constrained(margins, digits)) return;
    for (int d = 0; d < one.size(); ++d) one[d] = own[d][digits[d]];
    for (const double stiffness : one) shares.push_back(stiffness / one.sum());
  });
  return shares;
}

double log_determinant_at_unit_weights(const WeightedSum& sum) {
  std::vector<double> values(sum.pieces.rows);
  add_product(sum.pieces, std::vector(sum.pieces.columns, 1.0), values);
  const GaussianStructure structure(sum.layout.pattern, sum.layout.constraints, sum.layout.pins);
  ConditionalGaussian gaussian(structure);
  if (!gaussian.factorize(values)) {
    throw InputError(
        "The covariates of a smooth are spread too unevenly to work with. Take their logarithms.");
  }
  return gaussian.log_determinant();
}

void weigh_margins(std::span<const Margin> margins, WeightedSum& sum) {
  const double constant = log_determinant_at_unit_weights(sum);
  if (margins.size() == 1) return weigh_by_sd(sum, constant);
  for (const Margin& margin : margins)
    sum.layout.parameters.emplace_back(sd_parameter()).name = margin.name + ".sd";
  sum.weigh = [constant, shares = stiffness_shares(margins)](std::span<const Dual> sds,
                                                             std::span<Dual> weights) {
    Dual floor;
    for (const Dual& sd : sds) floor = floor + kLeastVarianceShare * square(sd);
    for (std::size_t d = 0; d < sds.size(); ++d) weights[d] = 1 / (square(sds[d]) + floor);
    Dual result = constant;
    for (std::size_t at = 0; at < shares.size();) {
      Dual precision;
      for (std::size_t d = 0; d < sds.size(); ++d)
        precision = precision + shares[at++] * weights[d];
      result = result + logarithm(precision);
    }
    return result;
  };
}

}  // namespace

WeightedSum tensor_smooth(std::span<const Margin> margins) {
  for (const Margin& margin : margins) {
    if (margins.size() == 1 || margin.unevenness <= kMostUnevenness) continue;
    throw InputError(text("The values of '", margin.name,
                          "' are spread too unevenly for a smooth of several covariates. Take "
                          "their logarithm, or correct the outliers."));
  }
  int size = 1;
  double cells = 1;
  for (const Margin& margin : margins) {
    size = checked_product(size, margin.size(), "The basis of a smooth");
    cells *= margin.effects.entries();
  }
  require_memory(cells * sizeof(Entry), "The basis of a smooth");
  std::vector<Entry> entries;
  for (int piece = 0; const Margin& along : margins) {
    append_piece(entries, piece++, product_over(margins, [&](const Margin& margin) {
                   return &margin == &along ? margin.penalty : margin.mass;
                 }));
  }
  WeightedSum sum(size, static_cast<int>(margins.size()), entries);
  sum.layout.effects = product_over(margins, [](const Margin& margin) { return margin.effects; });
  constrain_smooth(margins, sum.layout);
  free_lines(margins, sum.layout);
  weigh_margins(margins, sum);
  for (const Margin& margin : margins) {
    if (!margin.lopsided) continue;
    sum.layout.notes.push_back(
        text("The values of '", margin.name,
             "' have a very long tail or far outliers, and one smoothness may not suit both those "
             "and the rest. Their logarithm may serve better."));
  }
  // Data with many cycles give sd a second mode near zero, so the search starts above the first.
  for (std::size_t d = 0; d < margins.size(); ++d) {
    Parameter& sd = sum.layout.parameters[d];
    if (margins[d].rough_sd > sd.initial) sd.usual = std::exchange(sd.initial, margins[d].rough_sd);
  }
  return sum;
}

TermPointer smooth(const std::vector<SmoothAxis>& axes, bool interaction_only) {
  if (axes.empty() || axes.size() > kMostAxes)
    throw InputError(text("A smooth has 1 to ", kMostAxes, " covariates, not ", axes.size(), "."));
  std::vector<Margin> margins(axes.begin(), axes.end());
  for (Margin& margin : margins) margin.centred = interaction_only;
  WeightedSum sum = tensor_smooth(margins);
  sum.layout.refinable = std::ranges::any_of(margins, &Margin::refinable);
  sum.sums_to_zero = true;
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
