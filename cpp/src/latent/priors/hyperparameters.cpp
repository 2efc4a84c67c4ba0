#include "latent/priors/hyperparameters.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "filbert/errors.h"
#include "latent/priors/axis.h"
#include "latent/priors/correlation.h"
#include "latent/priors/polar.h"
#include "support/text.h"

namespace filbert {
namespace {

// A value fixed on a bound moves inside by this share of its scale. A smaller step would cost more
// in rounding than it gains.
constexpr double kStepInside = 1e-8;

// Where a parameter's value comes from.
struct ValueSource {
  int axis = -1;  // its element of theta, or the first of its correlation matrix; -1 if fixed
  std::optional<CorrelationEntry> entry;
  double fixed = 0;
  int polar_value = -1;  // which of the values of the Polar point at `axis` it is, if any
  double period = 0;     // of that point's angle, or of an angle whose bounds meet
};

std::string prior_key(const Parameter& parameter) {
  if (parameter.correlation_size == 0) return parameter.name;
  return parameter.name.substr(0, parameter.name.find(".cor(")) + ".cor";
}

double fixed_value(const Parameter& parameter) {
  using Boundary = Parameter::Boundary;
  const double value = parameter.prior.first;
  const int size = parameter.correlation_size;
  const double lower = size > 0 ? -1.0 / (size - 1) : parameter.lower;  // all are equal
  const double upper = parameter.upper;
  if ((value > lower && value < upper) || (value == 0 && parameter.may_vanish)) return value;
  const auto reaches = [&](Boundary side) {
    return parameter.boundary == side || parameter.boundary == Boundary::kBoth;
  };
  const double step =
      kStepInside *
      (std::isinf(upper - lower) ? std::abs(parameter.yardstick() - value) : upper - lower);
  if (value == lower && reaches(Boundary::kLower)) return value + step;
  if (value == upper && reaches(Boundary::kUpper)) return value - step;
  throw InputError(text("'", prior_key(parameter), "' cannot be fixed at ", value,
                        ". It must lie strictly between ", lower, " and ", upper, "."));
}

// The parameter that `tied` names. A tie of two correlation matrices joins them entry by entry.
int tie_target(std::span<const Parameter> all, int tied) {
  const Parameter& from = all[tied];
  const std::string key = prior_key(from);
  const auto target = std::ranges::find(all, from.prior.other, prior_key);
  if (target == all.end()) {
    throw InputError(text("'", key, "' is tied to '", from.prior.other,
                          "', which is not a hyperparameter. Choose from: ",
                          listed(Hyperparameters::prior_keys(all), 50), "."));
  }
  if (target->correlation_size != from.correlation_size) {
    throw InputError(text("'", key, "' cannot be tied to '", from.prior.other,
                          "'. Correlations can only be tied to a matrix of the same size."));
  }
  if (target->lower < from.lower || target->upper > from.upper) {
    throw InputError(text("'", key, "', which lies between ", from.lower, " and ", from.upper,
                          ", cannot be tied to '", from.prior.other, "', which lies between ",
                          target->lower, " and ", target->upper, "."));
  }
  return tied + static_cast<int>(target - std::ranges::find(all, key, prior_key));
}

// The end of a chain of ties.
int tie_root(std::span<const Parameter> all, int start) {
  std::vector<std::string> chain;
  int at = start;
  for (; all[at].prior.kind == Prior::Kind::kTied; at = tie_target(all, at)) {
    const std::string key = prior_key(all[at]);
    if (std::ranges::find(chain, key) != chain.end()) {
      throw InputError(text("The ties of ", listed(chain),
                            " run in a circle. Give one of them a prior or a value."));
    }
    chain.push_back(key);
  }
  return at;
}

Parameter as_partial_correlation(Parameter parameter, const CorrelationEntry& entry) {
  if (parameter.prior.kind != Prior::Kind::kLkj) {
    throw InputError(
        text("The prior of '", prior_key(parameter), "' must be LKJ(eta) or a number."));
  }
  const double shape = entry.lkj_shape(parameter.prior.first, parameter.correlation_size);
  parameter.prior = Prior::beta(shape, shape);
  return parameter;
}

// The user's prior may put an angle anywhere. Beside a free angle, a ratio below 1 is redundant.
void adapt_bounds(Parameter& parameter, bool has_free_angle) {
  const Prior::Kind kind = parameter.prior.kind;
  if (parameter.period > 0 && kind != Prior::Kind::kBeta) {
    parameter.lower = -HUGE_VAL;
    parameter.upper = HUGE_VAL;
  }
  if (has_free_angle && kind != Prior::Kind::kFixed && kind != Prior::Kind::kTied)
    parameter.lower = 1;
}

}  // namespace

struct Hyperparameters::Plan {
  std::vector<Parameter> all;
  std::vector<ValueSource> sources;  // one for each of `all`
  std::vector<int> free;
  std::vector<Axis> axes;  // one for each of `free`
  Rebasing rebasing;

  void set_free(int index) {
    Parameter& parameter = all[index];
    ValueSource& source = sources[index];
    source.axis = static_cast<int>(axes.size());
    free.push_back(index);
    if (std::isfinite(parameter.upper)) source.period = parameter.period;
    if (parameter.correlation_size == 0) {
      axes.emplace_back(parameter);
      parameter.lower = axes.back().lower();
      return;
    }
    source.entry.emplace();
    if (index > 0 && prior_key(all[index - 1]) == prior_key(parameter)) {
      source = sources[index - 1];
      if (source.entry) source.entry->advance();
    }
    axes.emplace_back(as_partial_correlation(parameter, source.entry.value_or(CorrelationEntry{})));
  }

  // A ratio and the angle after it. The point's prior is the same in every direction.
  void set_polar(int ratio) {
    const int first = static_cast<int>(axes.size());
    for (const int value : {0, 1}) {
      sources[ratio + value] = {first, {}, 0, value, all[ratio + 1].period};
      free.push_back(ratio + value);
      axes.emplace_back(Parameter{
          .name = {}, .lower = -HUGE_VAL, .prior = Prior::normal(0, all[ratio].prior.second)});
    }
    all[ratio].lower = 1;
  }
};

Hyperparameters::Hyperparameters(std::vector<Parameter> declared,
                                 const std::map<std::string, Prior>& overrides, Rebasing rebasing) {
  auto plan = std::make_shared<Plan>();
  plan->all = std::move(declared);
  plan->rebasing = std::move(rebasing);
  plan->sources.resize(plan->all.size());
  const int count = static_cast<int>(plan->all.size());
  for (int i = 0; i < count; ++i) {
    Parameter& parameter = plan->all[i];
    const bool has_free_angle =
        i + 1 < count && plan->all[i + 1].period > 0 && !overrides.contains(plan->all[i + 1].name);
    if (const auto given = overrides.find(prior_key(parameter)); given != overrides.end()) {
      parameter.prior = given->second;
      adapt_bounds(parameter, has_free_angle);
    } else if (has_free_angle) {
      plan->set_polar(i++);
      continue;
    }
    if (parameter.prior.kind == Prior::Kind::kFixed) {
      plan->sources[i].fixed = fixed_value(parameter);
    } else if (parameter.prior.kind != Prior::Kind::kTied) {
      plan->set_free(i);
    }
  }
  for (int i = 0; i < count; ++i) plan->sources[i] = plan->sources[tie_root(plan->all, i)];
  plan_ = std::move(plan);
}

std::vector<std::string> Hyperparameters::prior_keys(std::span<const Parameter> declared) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : declared) {
    std::string key = prior_key(parameter);
    if (keys.empty() || keys.back() != key) keys.push_back(std::move(key));
  }
  return keys;
}

const std::vector<Parameter>& Hyperparameters::all() const { return plan_->all; }

const std::vector<int>& Hyperparameters::free() const { return plan_->free; }

double Hyperparameters::unconstrained(int k, double value) const {
  if (plan_->sources[free()[k]].polar_value >= 0) return 0;
  return plan_->axes[k].holds(value) ? plan_->axes[k].unconstrain(value) : 0;
}

std::vector<double> Hyperparameters::initial() const {
  std::vector<double> theta(size());
  for (int k = 0; k < size(); ++k) theta[k] = unconstrained(k, all()[free()[k]].initial);
  return theta;
}

const Rebasing& Hyperparameters::rebasing() const { return plan_->rebasing; }

bool Hyperparameters::starts_polar(int k) const {
  return k >= 0 && plan_->sources[free()[k]].polar_value == 0;
}

void Hyperparameters::turn_towards(std::span<const double> reference,
                                   std::span<double> values) const {
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const ValueSource& source = plan_->sources[i];
    if (source.period > 0 && source.polar_value != 0)
      values[i] = angle_near(reference[i], values[i], source.period);
  }
}

bool Hyperparameters::rebased(int parameter) const {
  if (plan_->sources[parameter].polar_value >= 0)
    return all()[parameter].prior.kind != Prior::Kind::kTied;
  return std::ranges::any_of(plan_->rebasing.to_user, [&](const CovarianceMap& map) {
    const Eigen::Index size = map.transform.rows();
    return parameter >= map.first && parameter < map.first + size * (size + 1) / 2;
  });
}

bool Hyperparameters::constrain(std::span<const double> theta, std::span<double> values) const {
  const bool inside = constrain_in_basis(theta, values);
  for (const CovarianceMap& map : plan_->rebasing.to_user) map.apply(values);
  return inside;
}

bool Hyperparameters::constrain_for_terms(std::span<const double> theta,
                                          std::span<double> values) const {
  const bool inside = constrain_in_basis(theta, values);
  for (const CovarianceMap& map : plan_->rebasing.to_terms) map.apply(values);
  return inside;
}

bool Hyperparameters::constrain_in_basis(std::span<const double> theta,
                                         std::span<double> values) const {
  bool inside = true;
  for (std::size_t i = 0; i < all().size(); ++i) {
    const auto& [axis, entry, fixed, polar_value, period] = plan_->sources[i];
    if (axis < 0) {
      values[i] = fixed;
      continue;
    }
    if (polar_value >= 0) {
      values[i] = Polar{period}.values(theta.subspan(axis))[polar_value];
    } else {
      values[i] = entry ? entry->value(theta.subspan(axis))
                        : plan_->axes[axis].constrain(theta[axis]).value;
    }
    inside = inside && plan_->axes[axis].holds(values[i]);
  }
  return inside;
}

std::vector<double> Hyperparameters::unconstrain(std::span<const double> free_values) const {
  if (std::cmp_not_equal(free_values.size(), size())) {
    throw InputError(
        text("There are ", size(), " free hyperparameters, but ", free_values.size(), " values."));
  }
  std::vector<double> values(all().size());
  for (int k = 0; k < size(); ++k) {
    const Axis& axis = plan_->axes[k];
    const ValueSource& source = plan_->sources[free()[k]];
    const bool is_angle = source.period > 0 && source.polar_value != 0;
    const double value = is_angle ? angle_near(0, free_values[k], source.period) : free_values[k];
    const double lower = starts_polar(k) ? 0 : axis.lower();
    values[free()[k]] = value;
    if (!(axis.holds(value) && value > lower)) {
      throw InputError(text("'", all()[free()[k]].name, "' must lie strictly between ", lower,
                            " and ", axis.upper(), ", but is ", free_values[k], "."));
    }
  }
  for (const CovarianceMap& map : plan_->rebasing.to_user) map.inverse().apply(values);
  std::vector<double> theta(size());
  for (int k = 0; k < size(); ++k) {
    const Parameter& parameter = all()[free()[k]];
    const ValueSource& source = plan_->sources[free()[k]];
    const Axis& axis = plan_->axes[k];
    double value = values[free()[k]];
    if (source.polar_value >= 0) {
      const int ratio = free()[source.axis];
      value = Polar{source.period}.point(values[ratio], values[ratio + 1])[source.polar_value];
    }
    if (source.entry) value = source.entry->partial(std::span(theta).subspan(source.axis), value);
    if (!axis.holds(value)) {
      throw InputError(text("The correlations of '", prior_key(parameter),
                            "' do not form a positive definite matrix."));
    }
    theta[k] = axis.unconstrain(value);
  }
  return theta;
}

void Hyperparameters::pullback(std::span<const double> theta,
                               std::span<const double> values_gradient,
                               std::span<double> gradient) const {
  std::vector<double> in_basis;
  if (!plan_->rebasing.to_terms.empty()) {
    std::vector<double> values(all().size());
    constrain_in_basis(theta, values);
    in_basis.assign(values_gradient.begin(), values_gradient.end());
    for (const CovarianceMap& map : plan_->rebasing.to_terms) map.pullback(values, in_basis);
    values_gradient = in_basis;
  }
  for (std::size_t i = 0; i < all().size(); ++i) {
    const auto& [axis, entry, fixed, polar_value, period] = plan_->sources[i];
    if (polar_value >= 0) {
      Polar{period}.pullback(theta.subspan(axis), polar_value, values_gradient[i],
                             gradient.subspan(axis));
    } else if (entry) {
      entry->pullback(theta.subspan(axis), values_gradient[i], gradient.subspan(axis));
    } else if (axis >= 0) {
      gradient[axis] += values_gradient[i] * plan_->axes[axis].constrain(theta[axis]).slope;
    }
  }
}

double Hyperparameters::log_prior(std::span<const double> theta, std::span<double> gradient) const {
  double sum = 0;
  for (int k = 0; k < size(); ++k) {
    const auto [value, slope] = plan_->axes[k].log_prior(theta[k]);
    sum += value;
    if (!gradient.empty()) gradient[k] += slope;
  }
  return sum;
}

std::vector<double> Hyperparameters::draw(Random& random) const {
  std::vector<double> theta;
  for (const Axis& axis : plan_->axes) theta.push_back(axis.draw(random));
  return theta;
}

}  // namespace filbert
