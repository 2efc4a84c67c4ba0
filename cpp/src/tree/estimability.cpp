#include "tree/estimability.h"

#include <algorithm>
#include <set>
#include <string>

#include "support/text.h"
#include "tree/column_findings.h"
#include "tree/dependence.h"

namespace filbert::tree {
namespace {

// Columns are as good as collinear if less than this share of one is its own, and that part is too
// little to give its standardised effect a standard error of 1. A row's information is about 1/4.
constexpr double kNearDependence = 1e-4;
constexpr double kRowsForUnitError = 4;
// Log odds that a regression reaches only by running off to infinity.
constexpr double kCertainLogOdds = 15;
// Chance separates a few cases, and more of them with more columns.
constexpr int kMostCasesByChance = 30;
constexpr int kCasesByChancePerColumn = 10;

std::vector<int> collinear_columns(const Problem& problem, const Block& information) {
  const double tolerance =
      std::clamp(kRowsForUnitError / problem.rows.comparisons(), kExactDependence, kNearDependence);
  std::set<int> columns;
  for (const Dependence& dependence : find_dependences(information, tolerance)) {
    columns.insert(dependence.columns.begin(), dependence.columns.end());
  }
  return {columns.begin(), columns.end()};
}

// What separates all the rows separates every group, so one complete group saves the regression.
std::vector<int> separating_everywhere(const Problem& problem, const GroupRegressions& regressions,
                                       const Job& job) {
  if (std::ranges::any_of(regressions.outcomes, &RegressionOutcome::is_complete)) return {};
  if (regressions.outcomes.size() == 1) return regressions.outcomes.front().separating;
  const std::vector<int> one_group(problem.tree.size());
  return regress_groups(problem, one_group, 1, job).outcomes.front().separating;
}

// By group: the cases that the regression has told from a control for certain.
std::vector<double> separated_cases(const Problem& problem, std::span<const int> group,
                                    std::span<const RegressionOutcome> outcomes) {
  const std::vector<double>& scale = problem.rows.scale();
  std::vector<double> counts(outcomes.size());
  std::vector<double> below_first;  // by member, in log odds
  for (const Tile& tile : problem.rows.tiles()) {
    const RegressionOutcome& outcome = outcomes[group[tile.node]];
    for (int set = 0; set < tile.sets && !outcome.separating.empty(); ++set) {
      below_first.assign(tile.others + 1, 0);
      for (int j = 0; j < tile.others; ++j) {
        for (int k = 0; k < problem.shape.columns(); ++k) {
          below_first[j + 1] += tile.other(j)(k, set) * outcome.coefficients[k] / scale[k];
        }
      }
      const double furthest = std::ranges::max(below_first);
      for (int member = 0; member <= tile.others; ++member) {
        if (furthest - below_first[member] <= kCertainLogOdds) continue;
        counts[group[tile.node]] += tile.cases_at(member, set);
      }
    }
  }
  return counts;
}

std::string separation_by(const Problem& problem, std::span<const int> columns) {
  const std::string names = quoted_names(problem.rows.names(), columns);
  return columns.size() == 1
             ? text("Column ", names, " separates cases from controls")
             : text("A combination of columns ", names, " separates cases from controls");
}

// A small group is often separated, which is what the priors are for. That gets only a note, and
// only if an exposure takes part.
void check_groups_for_separation(const Problem& problem, std::span<const int> group,
                                 std::span<const RegressionOutcome> outcomes,
                                 std::vector<Finding>& findings) {
  const int by_chance =
      std::max(kMostCasesByChance, kCasesByChancePerColumn * problem.shape.columns());
  const std::vector<double> cases = separated_cases(problem, group, outcomes);
  for (const bool serious : {true, false}) {
    std::vector<int> groups;
    std::set<int> columns;
    for (int i = 0; i < std::ssize(outcomes); ++i) {
      const std::vector<int>& separating = outcomes[i].separating;
      if (separating.empty() || serious != (cases[i] > by_chance)) continue;
      if (!serious && separating.front() >= problem.shape.exposures) continue;
      groups.push_back(i + 1);
      columns.insert(separating.begin(), separating.end());
    }
    if (groups.empty()) continue;
    findings.push_back({text(separation_by(problem, std::vector(columns.begin(), columns.end())),
                             " in group ", listed(groups),
                             " (counting from 1), so only the prior keeps the effect finite there.",
                             serious ? " Look for a column that records the outcome itself." : ""),
                        serious});
  }
}

}  // namespace

std::vector<Finding> check_estimability(const Problem& problem, std::span<const int> group,
                                        const GroupRegressions& regressions, const Job& job) {
  std::vector<Finding> findings;
  if (const auto columns = collinear_columns(problem, regressions.information); !columns.empty()) {
    findings.push_back(
        {text("Columns ", quoted_names(problem.rows.names(), columns), " are collinear where ",
              "cases are compared with controls: one is a combination of the others, so only the ",
              "prior tells their effects apart. Leave out what is repeated.")});
  }
  if (const auto columns = separating_everywhere(problem, regressions, job); !columns.empty()) {
    findings.push_back(
        {text(separation_by(problem, columns), ", so only the prior keeps the effect finite. ",
              "Look for a column that records the outcome itself, or merge a rare level.")});
  } else {
    check_groups_for_separation(problem, group, regressions.outcomes, findings);
  }
  return findings;
}

}  // namespace filbert::tree
