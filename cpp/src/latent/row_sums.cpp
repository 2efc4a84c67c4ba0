#include "latent/row_sums.h"

#include <algorithm>

#include "latent/row_chunks.h"
#include "latent/row_map.h"
#include "latent/row_precisions.h"
#include "sparse/operations.h"

namespace filbert {
namespace {

// A sum of squares may be this much smaller than its parts, and so lose this many roundings.
constexpr double kMostCancellation = 64;

// One row at a precision of 1, fitted exactly. It tells how every row's kernel depends on the
// parameters.
struct TypicalRow {
  TypicalRow(const Design::Structure& structure, const ObservedFactor& observed, int row)
      : kernel(*structure.row_layout.factors[0].kernel),
        rows{std::span(observed.values).subspan(row, 1), std::span(&kUnit, 1)},
        eta(kernel.start(observed.values[row], 1)) {}

  [[nodiscard]] ConstColumns at() const { return ConstColumns(std::span(&eta, 1)); }
  [[nodiscard]] double value(std::span<const double> parameters) const {
    double result = 0;
    kernel.expand(rows, at(), parameters, {std::span(&result, 1), {}, {}, {}});
    return result;
  }

  static constexpr double kUnit = 1;
  const Kernel& kernel;
  Observations rows;
  double eta;
};

HessianBlocks gram_of(const Design::Structure& structure, std::span<const double> weights) {
  const int coefficients = structure.fixed.size();
  HessianBlocks gram{Vector::Zero(structure.gaussian->pattern.entries()),
                     Matrix::Zero(structure.latent_size(), coefficients),
                     Matrix::Zero(coefficients, coefficients)};
  Matrix scratch;
  for_row_chunks(structure.rows(), 1, [&](int first, int count) {
    const auto chunk = weights.subspan(first, count);
    structure.latent.add_gram(first, chunk, as_span(gram.values));
    structure.fixed.add_gram(first, chunk, structure.latent, gram.cross, gram.corner, scratch);
  });
  return gram;
}

double constant_of(const Design::Structure& structure, const Observed& observed,
                   const RowSums& sums, std::span<const double> parameters) {
  const ObservedFactor& own = observed.factors[0];
  const TypicalRow typical(structure, own, sums.counted_row);
  const double usual = typical.value(parameters);
  const Vector starts = observed.starts();
  double total = 0;
  Vector values(kFamilyBlock);
  for (int first = 0; first < structure.rows(); first += kFamilyBlock) {
    const int count = std::min(kFamilyBlock, structure.rows() - first);
    typical.kernel.expand(own.rows(first, count),
                          ConstColumns(as_span(starts).subspan(first, count)), parameters,
                          {as_span(values).first(count), {}, {}, {}});
    total += (values.head(count).array() - usual)
                 .matrix()
                 .dot(as_const_vector(own.weights).segment(first, count));
  }
  return total;
}

}  // namespace

std::optional<RowSums> RowSums::of(const Design::Structure& structure, const Observed& observed,
                                   std::span<const double> parameters, bool has_noise) {
  const RowLayout& layout = structure.row_layout;
  if (!layout.quadratic || layout.segments.size() > 1 || !structure.loaded.empty()) return {};
  RowSums sums;
  sums.precisions = as_const_vector(row_precisions(layout, observed));
  sums.precisions.maxCoeff(&sums.counted_row);
  sums.gram = gram_of(structure, as_span(sums.precisions));

  const double of_rows =
      1.0 * structure.rows() * (4 + structure.fixed.size()) + structure.latent.map().entries();
  sums.spare_the_rows = has_noise && static_cast<double>(sums.gram.values.size() +
                                                         sums.gram.cross.size()) < of_rows / 2;
  if (!sums.spare_the_rows) return sums;
  sums.targets = observed.starts() - as_const_vector(structure.offset);
  sums.pull.resize(structure.size());
  RowMap(structure, {})
      .transposed_product(as_span(Vector(sums.precisions.cwiseProduct(sums.targets))),
                          as_span(sums.pull));
  sums.diagonal.resize(structure.size());
  for (int row = 0; row < structure.latent_size(); ++row)
    sums.diagonal[row] = sums.gram.values[structure.gaussian->pattern.starts[row + 1] - 1];
  sums.diagonal.tail(structure.fixed.size()) = sums.gram.corner.diagonal();
  sums.constant = constant_of(structure, observed, sums, parameters);
  return sums;
}

SummedRows::SummedRows(const Design::Structure& structure, const Observed& observed,
                       const RowSums& sums, int threads)
    : structure_(structure), observed_(observed.factors[0]), sums_(sums), threads_(threads) {}

void SummedRows::multiply(const Vector& x, Vector& result) const {
  const HessianBlocks& gram = sums_.gram;
  const Eigen::Index latent = gram.cross.rows();
  const Eigen::Index coefficients = gram.corner.rows();
  result.setZero(x.size());
  add_symmetric_product(structure_.gaussian->pattern, as_span(gram.values), as_span(x),
                        as_span(result));
  add_combinations(1, gram.cross, x.tail(coefficients), result.head(latent));
  add_inner_products(1, gram.cross, x.head(latent), result.tail(coefficients));
  add_combinations(1, gram.corner, x.tail(coefficients), result.tail(coefficients));
}

void SummedRows::sum_about(const Vector& x) {
  const RowMap map(structure_, {});
  origin_ = x;
  Vector gaps = -sums_.targets;
  map.add_product(as_span(x), as_span(gaps), threads_);
  squares_at_origin_ = gaps.cwiseAbs2().dot(sums_.precisions);
  gaps.array() *= -sums_.precisions.array();
  pull_at_origin_.resize(x.size());
  map.transposed_product(as_span(gaps), as_span(pull_at_origin_));
}

double SummedRows::squares(const Vector& x) {
  if (origin_.size() > 0) {
    move_ = x - origin_;
    multiply(move_, pull_);
    pull_ = pull_at_origin_ - pull_;
    const double sum = squares_at_origin_ - move_.dot(pull_at_origin_ + pull_);
    if (squares_at_origin_ + move_.cwiseAbs2().dot(sums_.diagonal) <= kMostCancellation * sum)
      return sum;
  }
  sum_about(x);
  pull_ = pull_at_origin_;
  return squares_at_origin_;
}

double SummedRows::weight(std::span<const double> parameters) const {
  const TypicalRow row(structure_, observed_, sums_.counted_row);
  double second = 0;
  row.kernel.expand(row.rows, row.at(), parameters,
                    {{}, {}, {Columns(std::span(&second, 1)), {}}, {}});
  return -second;
}

double SummedRows::kernel(const Vector& x, std::span<const double> parameters, Vector* gradient) {
  const double sum = squares(x);
  const double factor = weight(parameters);
  if (gradient != nullptr) *gradient = factor * pull_;
  return observed_.total_weight *
             TypicalRow(structure_, observed_, sums_.counted_row).value(parameters) +
         sums_.constant - factor * sum / 2;
}

void SummedRows::add_slopes(const Vector& x, std::span<const double> parameters,
                            std::span<const double> values, const Matrix& cross,
                            const Matrix& corner, std::span<double> gradient) {
  const HessianBlocks& gram = sums_.gram;
  double trace = 2 * gram.values.dot(as_const_vector(values)) +
                 2 * gram.cross.cwiseProduct(cross).sum() + gram.corner.cwiseProduct(corner).sum();
  for (int row = 0; row < structure_.latent_size(); ++row)
    trace -= sums_.diagonal[row] * values[structure_.gaussian->pattern.starts[row + 1] - 1];
  // To a quadratic kernel, a variance is as good as a square.
  const double variance = (trace + squares(x)) / observed_.total_weight;
  const double no_move = 0;
  const TypicalRow row(structure_, observed_, sums_.counted_row);
  for (int which = 0; double& sum : gradient) {
    double slope = 0;
    row.kernel.pullback(row.rows, row.at(), parameters, which++,
                        ConstColumns(std::span(&no_move, 1)),
                        {ConstColumns(std::span(&variance, 1)), {}}, std::span(&slope, 1));
    sum += observed_.total_weight * slope;
  }
}

}  // namespace filbert
