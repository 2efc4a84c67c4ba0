#include "filbert/nuts.h"

#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>
#include <utility>

#include "check.h"
#include "filbert/errors.h"

namespace {

using filbert::NutsOptions;
using filbert::NutsSample;
using filbert::testing::check;
using filbert::testing::check_near;
using filbert::testing::check_throws;
using Point = std::span<const double>;
using Gradient = std::span<double>;
using Function = std::function<double(Point, Gradient)>;

class FunctionDensity : public filbert::Density {
 public:
  explicit FunctionDensity(Function function) : function_(std::move(function)) {}
  double log_density(Point position, Gradient gradient) override {
    return function_(position, gradient);
  }

 private:
  Function function_;
};

NutsSample sample(int dimension, const Function& function, int draws, NutsOptions options = {}) {
  options.draws = draws;
  return filbert::sample_nuts(
      dimension, [&] { return std::make_unique<FunctionDensity>(function); }, options);
}

void check_moments(const filbert::Summary& got, double mean, double sd, const std::string& name) {
  check_near(got.mean, mean, 4 * sd / std::sqrt(got.ess_bulk), name + ": mean");
  check_near(got.sd, sd, 5 * sd / std::sqrt(got.ess_tail), name + ": sd");
  check(got.r_hat < 1.01, name + ": the chains agree");
}

double mean_of(const NutsSample& result, auto field) {
  double sum = 0;
  for (const filbert::NutsStats& stats : result.stats) sum += stats.*field;
  return sum / static_cast<double>(result.stats.size());
}

double standard_normal(Point x, Gradient gradient) {
  double value = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    gradient[i] = -x[i];
    value -= x[i] * x[i] / 2;
  }
  return value;
}

void learns_scales_and_correlations() {
  // x0 ~ Normal(3, 0.001), and x1 given x0 ~ Normal(1e5 (x0 - 3), 5).
  const NutsSample result = sample(
      2,
      [](Point x, Gradient gradient) {
        const double first = (x[0] - 3) * 1e3;
        const double second = (x[1] - 100 * first) / 5;
        gradient[0] = (20 * second - first) * 1e3;
        gradient[1] = -second / 5;
        return -(first * first + second * second) / 2;
      },
      5000);
  check_moments(result.summary[0], 3, 0.001, "the narrow coordinate");
  check_moments(result.summary[1], 0, std::hypot(100, 5), "the wide coordinate");
  check(mean_of(result, &filbert::NutsStats::n_steps) < 5, "the metric makes trajectories short");
  check_near(mean_of(result, &filbert::NutsStats::acceptance_rate), 0.8, 0.08, "acceptance");
}

void samples_a_skewed_density() {
  // The logarithm of an exponential variable.
  const NutsSample result = sample(
      1,
      [](Point x, Gradient gradient) {
        gradient[0] = 1 - std::exp(x[0]);
        return x[0] - std::exp(x[0]);
      },
      50000);
  check_moments(result.summary[0], -std::numbers::egamma, std::numbers::pi / std::sqrt(6),
                "skewed");
}

void samples_many_dimensions() {
  const NutsSample result = sample(100, standard_normal, 1000);
  for (const auto& summary : result.summary) check_moments(summary, 0, 1, "one of 100");
  check_near(mean_of(result, &filbert::NutsStats::lp), -50, 0.8, "the mean log density");
}

void follows_the_value_when_the_gradient_is_only_near() {
  const NutsSample result = sample(
      1,
      [](Point x, Gradient gradient) {
        gradient[0] = 0.1 - 0.8 * x[0];
        return -x[0] * x[0] / 2;
      },
      20000);
  check_moments(result.summary[0], 0, 1, "an inexact gradient");
}

void rejects_points_outside_the_support() {
  const NutsSample result = sample(
      1,
      [](Point x, Gradient gradient) {
        return x[0] > 0 ? standard_normal(x, gradient) : std::numeric_limits<double>::quiet_NaN();
      },
      20000);
  const double mean = std::sqrt(2 / std::numbers::pi);
  check_moments(result.summary[0], mean, std::sqrt(1 - mean * mean), "half normal");
  check(mean_of(result, &filbert::NutsStats::diverging) > 0, "a rejection is a divergence");
}

void gives_the_same_bits_on_any_threads() {
  NutsOptions options;
  options.run.threads = 1;
  const NutsSample first = sample(3, standard_normal, 50, options);
  options.run.threads = 3;
  check(sample(3, standard_normal, 50, options).draws == first.draws, "threads change nothing");
  options.run.seed = 1;
  check(sample(3, standard_normal, 50, options).draws != first.draws, "the seed changes the draws");
}

void stops_at_the_deepest_tree() {
  NutsOptions options;
  options.warmup = 0;
  options.step_size = 1e-4;
  options.max_depth = 3;
  const filbert::NutsStats stats = sample(5, standard_normal, 1, options).stats[0];
  check(stats.reached_max_treedepth && stats.n_steps == 7 && stats.step_size == 1e-4, "depth");
}

void reports_what_went_wrong() {
  check_throws<std::range_error>(
      [] { sample(1, [](Point, Gradient) -> double { throw std::range_error("own"); }, 10); },
      "the density's exception reaches the caller");
  check_throws<filbert::FitError>(
      [] { sample(1, [](Point, Gradient) { return std::nan(""); }, 10); }, "nowhere to start");
  check_throws<filbert::InputError>([] { sample(1, standard_normal, 0); }, "no draws");
  NutsOptions options;
  options.inverse_metric = {1, 2, 2, 1};
  check_throws<filbert::InputError>([&] { sample(2, standard_normal, 10, options); },
                                    "an indefinite metric");
}

}  // namespace

int main() {
  learns_scales_and_correlations();
  samples_a_skewed_density();
  samples_many_dimensions();
  follows_the_value_when_the_gradient_is_only_near();
  rejects_points_outside_the_support();
  gives_the_same_bits_on_any_threads();
  stops_at_the_deepest_tree();
  reports_what_went_wrong();
  return filbert::testing::exit_status();
}
