#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/gmrf_functions.h"
#include "latent/terms/matrices.h"
#include "latent/terms/pins.h"
#include "sparse/conditional_gaussian.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

bool every_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

class UserPrecision final : public Precision {
 public:
  UserPrecision(const GmrfFunctions& functions, const GaussianStructure& structure)
      : functions_(functions),
        spec_(functions.spec()),
        pattern_(structure.pattern),
        gaussian_(structure),
        has_stray_mean_(spec_.mean && structure.constraints.rows > 0),
        coordinates_(functions.coordinate_count()),
        coordinates_adjoint_(coordinates_.size()),
        values_(pattern_.entries()),
        values_adjoint_(values_.size()),
        mean_(spec_.mean ? pattern_.rows : 0),
        shift_(mean_.size()),
        pull_(mean_.size()) {}

  bool fill(std::span<const double> parameters, std::span<double> values,
            std::span<double> mean) override {
    parameters_.assign(parameters.begin(), parameters.end());
    has_slopes_ = false;
    if (!every_finite(parameters)) return false;
    functions_.coordinates(parameters, coordinates_);
    functions_.expand(coordinates_, values_);
    if (spec_.mean) functions_.mean(parameters, mean_);
    std::ranges::copy(values_, values.begin());
    std::ranges::copy(mean_, mean.begin());
    return every_finite(coordinates_) && every_finite(mean_) && gaussian_.factorize(values_);
  }

  double log_determinant(std::span<double> gradient) override {
    const double value = gaussian_.log_determinant() + (has_stray_mean_ ? stray_distance() : 0);
    if (gradient.empty()) return value;
    gaussian_.selected_covariance(values_adjoint_);
    for (int i = 0; i < pattern_.rows; ++i) {
      for (int at = pattern_.starts[i]; at < pattern_.starts[i + 1]; ++at) {
        const int j = pattern_.indices[at];
        if (has_stray_mean_) values_adjoint_[at] += shift_[i] * shift_[j];
        if (i != j) values_adjoint_[at] *= 2;
      }
    }
    for (double& pull : pull_) pull *= -2;
    pullback(values_adjoint_, pull_, gradient);
    return value;
  }

  void pullback(std::span<const double> values_adjoint, std::span<const double> mean_adjoint,
                std::span<double> gradient) override {
    if (gradient.empty()) return;
    if (!has_slopes_) find_slopes();
    if (spec_.precision_gradient) {
      add_slopes(precision_slopes_, values_adjoint, gradient);
    } else {
      functions_.contract(values_adjoint, coordinates_adjoint_);
      add_slopes(precision_slopes_, coordinates_adjoint_, gradient);
    }
    if (spec_.mean) add_slopes(mean_slopes_, mean_adjoint, gradient);
  }

  double log_prior(std::span<double> gradient) override {
    if (!spec_.log_prior) return 0;
    const double value = spec_.log_prior(parameters_);
    if (!std::isfinite(value)) return -std::numeric_limits<double>::infinity();
    if (gradient.empty()) return value;
    difference([&](auto at, auto result) { result[0] = spec_.log_prior(at); }, {&value, 1},
               prior_slopes_);
    for (std::size_t p = 0; p < gradient.size(); ++p) gradient[p] += prior_slopes_[p];
    return value;
  }

  // Whether the last fill succeeded only through rounding.
  bool was_singular() {
    gaussian_.selected_covariance(values_adjoint_);
    return is_singular(pattern_, values_, values_adjoint_);
  }

 private:
  // shift' Q shift, where the shift takes the mean to the nearest point that obeys the constraints.
  // Leaves Q shift in pull_.
  double stray_distance() {
    std::ranges::fill(shift_, 0.0);
    add_symmetric_product(pattern_, values_, mean_, shift_);
    gaussian_.solve(shift_);
    for (std::size_t i = 0; i < shift_.size(); ++i) shift_[i] -= mean_[i];
    std::ranges::fill(pull_, 0.0);
    add_symmetric_product(pattern_, values_, shift_, pull_);
    return std::inner_product(shift_.begin(), shift_.end(), pull_.begin(), 0.0);
  }

  void find_slopes() {
    if (spec_.precision_gradient) {
      precision_slopes_.resize(parameters_.size() * values_.size());
      functions_.given_gradient(parameters_, precision_slopes_);
    } else {
      difference([&](auto at, auto result) { functions_.coordinates(at, result); }, coordinates_,
                 precision_slopes_);
    }
    if (spec_.mean) {
      difference([&](auto at, auto result) { functions_.mean(at, result); }, mean_, mean_slopes_);
    }
    has_slopes_ = true;
  }

  // The slopes of a function in each parameter, end to end: central differences, or one-sided ones
  // at the edge of the region where it is finite.
  void difference(const std::function<void(std::span<const double>, std::span<double>)>& function,
                  std::span<const double> centre, std::vector<double>& slopes) {
    slopes.resize(parameters_.size() * centre.size());
    behind_.resize(centre.size());
    for (std::size_t p = 0; p < parameters_.size(); ++p) {
      const auto evaluate = [&](double step, std::span<double> result) {
        moved_ = parameters_;
        moved_[p] += step;
        function(moved_, result);
        if (every_finite(result)) return moved_[p];
        std::ranges::copy(centre, result.begin());
        return parameters_[p];
      };
      const auto ahead = std::span(slopes).subspan(p * centre.size(), centre.size());
      const double step = functions_.step(p, parameters_[p], spec_.difference_step);
      const double upper = evaluate(step, ahead);
      const double width = upper - evaluate(-step, behind_);
      for (std::size_t i = 0; i < centre.size(); ++i) {
        ahead[i] = width > 0 ? (ahead[i] - behind_[i]) / width : 0;
      }
    }
  }

  static void add_slopes(std::span<const double> slopes, std::span<const double> adjoint,
                         std::span<double> gradient) {
    for (std::size_t p = 0; p < gradient.size(); ++p) {
      const auto own = slopes.subspan(p * adjoint.size());
      gradient[p] += std::inner_product(adjoint.begin(), adjoint.end(), own.begin(), 0.0);
    }
  }

  const GmrfFunctions& functions_;
  const GmrfSpec& spec_;
  const SparseMatrix& pattern_;
  ConditionalGaussian gaussian_;
  bool has_stray_mean_;
  bool has_slopes_ = false;
  std::vector<double> parameters_, moved_, behind_;
  std::vector<double> coordinates_, coordinates_adjoint_;
  std::vector<double> values_, values_adjoint_;
  std::vector<double> mean_, shift_, pull_;
  std::vector<double> precision_slopes_, mean_slopes_, prior_slopes_;
};

TermLayout user_layout(const GmrfFunctions& functions) {
  const GmrfSpec& spec = functions.spec();
  const int size = functions.pattern().rows;
  TermLayout layout;
  layout.parameters = spec.parameters;
  layout.pattern = functions.pattern();
  layout.constraints = spec.constraints.value_or(SparseMatrix::zero(0, size));
  layout.effects = SparseMatrix::identity(size);
  layout.lines = SparseMatrix::zero(size, 0);
  check_matrix(layout.constraints, "gmrf's constraints");
  if (layout.constraints.columns != size || layout.constraints.rows >= size) {
    throw InputError(text("gmrf's constraints are ", layout.constraints.rows, " by ",
                          layout.constraints.columns, ", but need fewer rows than their columns, ",
                          "and a column for each of the ", size, " elements."));
  }
  if (layout.constraints.rows > 0) {
    SparseMatrix precision = layout.pattern;
    std::vector<double> coordinates(functions.coordinate_count());
    functions.coordinates(functions.initial(), coordinates);
    functions.expand(coordinates, precision.values);
    layout.pins = choose_pins(precision, layout.constraints, spec.ordering);
  }
  return layout;
}

class UserTerm final : public Term {
 public:
  explicit UserTerm(GmrfSpec spec)
      : functions_(std::move(spec)),
        layout_(user_layout(functions_)),
        structure_(layout_.pattern, layout_.constraints, layout_.pins, functions_.spec().ordering) {
    if (!functions_.spec().check_initial) return;
    UserPrecision precision(functions_, structure_);
    std::vector<double> values(layout_.pattern.entries());
    std::vector<double> mean(layout_.size());
    if (!precision.fill(functions_.initial(), values, mean) || precision.was_singular()) {
      throw InputError(
          "At its initial values, gmrf's precision or mean is not finite, or the precision is not "
          "positive definite. A singular precision needs constraints that remove its null space.");
    }
    if (!std::isfinite(precision.log_prior({}))) {
      throw InputError("gmrf's log_prior is not finite at its initial values.");
    }
  }

  [[nodiscard]] const TermLayout& layout() const override { return layout_; }
  [[nodiscard]] std::unique_ptr<Precision> precision() const override {
    return std::make_unique<UserPrecision>(functions_, structure_);
  }

 private:
  GmrfFunctions functions_;
  TermLayout layout_;
  GaussianStructure structure_;
};

}  // namespace

TermPointer gmrf(GmrfSpec spec) { return std::make_shared<UserTerm>(std::move(spec)); }

}  // namespace filbert::terms
