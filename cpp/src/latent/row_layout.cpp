#include "latent/row_layout.h"

#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "latent/stacking.h"

namespace filbert {
namespace {

std::vector<int> modelled_parameters(const ModelPart& part) {
  const std::vector<Parameter>& all = part.family->traits().parameters;
  std::vector<int> places;
  for (const ModelPredictor& predictor : std::span(part.predictors).subspan(1)) {
    places.push_back(
        static_cast<int>(std::ranges::find(all, predictor.name, &Parameter::name) - all.begin()));
  }
  return places;
}

}  // namespace

RowLayout::RowLayout(const ModelSpec& spec) : strata(spec.strata), packed(spec.fixed.rows) {
  for (int index = 0; const ModelPart& part : spec.parts) {
    for (LikelihoodFactor& own : factors_of(part.family, modelled_parameters(part))) {
      const FactorRows& factor = factors.emplace_back(
          FactorRows{std::move(own), index, part.rows, responses, static_cast<int>(segments.size()),
                     rows, packed, static_cast<int>(parameters.size())});
      const KernelTraits& traits = factor.traits();
      for (int i = 0; i < traits.predictors; ++i, rows += part.rows) {
        segments.push_back({rows, part.rows, static_cast<int>(factors.size()) - 1});
        for (int j = 0; j < i; ++j, packed += part.rows)
          couplings.push_back({rows, factor.first_row + j * part.rows, part.rows, packed});
      }
      for (Parameter parameter : traits.parameters) {
        parameter.name = prefixed(part.name, parameter.name);
        parameters.push_back(std::move(parameter));
      }
      quadratic = quadratic && (traits.quadratic || traits.predictors == 0);
      concave = concave && traits.concave;
    }
    responses += part.rows;
    ++index;
  }
  if (rows != spec.fixed.rows)
    throw InputError("The parts of the model do not add up to its rows.");
}

int RowLayout::segment_of(int row) const {
  return static_cast<int>(std::ranges::upper_bound(segments, row, {}, &Segment::first) -
                          segments.begin() - 1);
}

std::vector<int> RowLayout::factors_of_part(int part) const {
  std::vector<int> result;
  for (int k = 0; k < std::ssize(factors); ++k) {
    if (factors[k].part == part) result.push_back(k);
  }
  return result;
}

const Parameter* RowLayout::parameter_of(int segment) const {
  const FactorRows& factor = factors[segments[segment].factor];
  const int predictor = segment - factor.first_segment;
  if (predictor < std::max(1, factor.traits().separable)) return nullptr;
  return &factor.traits().modelled[predictor - 1];
}

std::vector<int> RowLayout::boundaries() const {
  std::vector<int> result(segments.size() + 1, rows);
  std::ranges::transform(segments, result.begin(), &Segment::first);
  return result;
}

Vector RowLayout::by_row(std::span<const double> by_segment) const {
  Vector result(rows);
  for (int k = 0; const Segment& segment : segments)
    result.segment(segment.first, segment.count).setConstant(by_segment[k++]);
  return result;
}

Vector RowLayout::times(const Vector& matrix, const Vector& by_row) const {
  Vector result = matrix.head(rows).cwiseProduct(by_row);
  add_coupled(1, matrix, by_row, result);
  return result;
}

void RowLayout::add_coupled(double scale, const Vector& matrix, const Vector& by_row,
                            Vector& result) const {
  strata.add_implied(scale, matrix, by_row, result);
  if (matrix.size() == rows) return;
  for (const auto& [first, second, count, at] : couplings) {
    const auto entries = scale * matrix.segment(at, count);
    result.segment(first, count) += entries.cwiseProduct(by_row.segment(second, count));
    result.segment(second, count) += entries.cwiseProduct(by_row.segment(first, count));
  }
}

Matrix RowLayout::roots(const Vector& covariance) const {
  constexpr double kLeastNewShare = 1e-10;  // of a variance; less is rounding error
  int widest = 1;
  for (const FactorRows& factor : factors) widest = std::max(widest, factor.traits().predictors);
  Matrix result = Matrix::Zero(rows, widest);
  for (const FactorRows& factor : factors) {
    const ConstSymmetric blocks = factor.blocks(as_span(covariance), 0, factor.count);
    const auto root = [&](int i, int j) {
      return result.col(j).segment(factor.first_row + i * factor.count, factor.count).array();
    };
    for (int i = 0; i < factor.traits().predictors; ++i) {
      for (int j = blocks.pairs.empty() ? i : 0; j <= i; ++j) {
        Eigen::ArrayXd rest = as_const_vector(blocks(i, j));
        for (int k = 0; k < j; ++k) rest -= root(i, k) * root(j, k);
        if (j < i) {
          root(i, j) = (root(j, j) > 0).select(rest / root(j, j), 0);
        } else {
          const auto least = kLeastNewShare * as_const_vector(blocks(i, i)).array().abs();
          root(i, i) = (rest > least).select(rest, 0).sqrt();
        }
      }
    }
  }
  return result;
}

}  // namespace filbert
