#include "tree/variance_prior.h"

#include <algorithm>
#include <cmath>

#include "support/special.h"

namespace filbert::tree {
namespace {

// The root of the scatter has this median on the standardised scale, and tails that fall as this
// power on both sides, so nine tenths of it lie between 0.07 and 0.15. The data cannot rule out a
// smaller scatter, which would widen every large study's intervals; included leaves fit a larger.
constexpr double kMedianScatter = 0.1;
constexpr double kScatterTail = 7;

double log_taper(double variance, double unit) {
  return -2 * std::log1p(variance / (3 * 2.5 * 2.5 * unit));
}

}  // namespace

VariancePrior::VariancePrior(const Problem& problem, const RowSums& sums) : problem_(problem) {
  const Hierarchy& tree = problem.tree;
  const auto [k, m] = problem.shape;
  std::vector<double> exposures(tree.size() + 1);
  std::vector<double> covariates(tree.size() + 1);
  for (int node = tree.size() - 1; node >= 0; --node) {
    exposures[node] += trace(sums.expansion[node].corner(k)) / k;
    covariates[node] += trace(sums.expansion[node].part(k, k, m, m)) / std::max(m, 1);
    exposures[tree.parent(node)] += exposures[node];
    covariates[tree.parent(node)] += covariates[node];
  }
  const auto average = [&](const std::vector<double>& information, int level) {
    double total = 0;
    for (const int node : tree.members(level)) total += information[node];
    return total / std::max(1.0, static_cast<double>(tree.members(level).size()));
  };
  for (int level = 0; level < tree.levels(); ++level) {
    const double members = std::max(1.0, static_cast<double>(tree.members(level).size()));
    detectable_.tau.push_back(1 /
                              std::max(average(exposures, level) / 9, 4 / problem.exposure_unit));
    detectable_.omega.push_back(
        1 / std::max(average(covariates, level) * std::sqrt(members), 4 / problem.covariate_unit));
  }
}

double VariancePrior::log_tau_density(int level, double tau) const {
  return -(std::log(tau) + detectable_.tau[level] / tau) / 2 +
         log_taper(tau, problem_.exposure_unit);
}

double VariancePrior::log_omega_density(double omega) const {
  return std::log(omega) / 2 + log_taper(omega, problem_.covariate_unit);
}

double VariancePrior::log_scatter_density(double scatter) const {
  const double log_odds = kScatterTail / 2 * std::log(scatter / scatter_quantile(0.5));
  return -softplus(log_odds) - softplus(-log_odds);
}

double VariancePrior::scatter_quantile(double probability) const {
  return kMedianScatter * kMedianScatter * problem_.exposure_unit *
         std::pow(probability / (1 - probability), 2 / kScatterTail);
}

Variances VariancePrior::lifted(Variances variances) const {
  for (int level = 0; level < problem_.tree.levels(); ++level) {
    variances.tau[level] = std::max(variances.tau[level], detectable_.tau[level]);
    variances.omega[level] = std::max(variances.omega[level], detectable_.omega[level] / 4);
  }
  return variances;
}

}  // namespace filbert::tree
