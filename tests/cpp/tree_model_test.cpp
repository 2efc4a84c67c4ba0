#include "filbert/tree_model.h"

#include <cmath>
#include <vector>

#include "check.h"
#include "filbert/errors.h"

// The tree model through its public header alone.

namespace {

using namespace filbert;
using namespace filbert::testing;

OutcomeTree two_leaves() {
  return {.parent = {-1, 0, 0}, .level = {0, 1, 1}, .a = {1, 1}, .b = {1, 1}};
}

// Pairs in which only the case is exposed, or only the control.
struct DiscordantPairs {
  void add(int node, int case_exposed, int control_exposed) {
    outcome.insert(outcome.end(), case_exposed + control_exposed, node);
    difference.insert(difference.end(), case_exposed, 1);
    difference.insert(difference.end(), control_exposed, -1);
  }
  TreeData data() const {
    TreeData result;
    result.outcome = outcome;
    result.exposures = {{"exposed", difference}};
    return result;
  }

  std::vector<int> outcome;
  std::vector<double> difference;
};

void each_group_gets_the_ratio_of_its_discordant_pairs() {
  DiscordantPairs pairs;
  pairs.add(1, 900, 300);
  pairs.add(2, 400, 800);
  const TreeFit fit = TreeModel(two_leaves(), pairs.data()).fit();
  check(fit.findings.empty(), "the fit converges");
  check(fit.group == std::vector{-1, 0, 1}, "the leaves are in different groups");
  check_near(fit.group_ml.exposure_mean[0], std::log(3.0), 1e-9, "the first log odds ratio");
  check_near(fit.group_ml.exposure_cov[1], 1.0 / 400 + 1.0 / 800, 1e-9, "the second's variance");
  check_near(fit.effects.exposure_mean[2], std::log(0.5), 0.02, "the averaged effect");
  check_near(same_group(two_leaves().parent, fit.groupings, std::vector{1, 2})[1], 0, 0,
             "the leaves never share an effect");
}

// Two days a stratum, of which the first is exposed, so that its share of the cases is binomial.
void counts_give_the_ratio_of_their_totals() {
  const std::vector<double> exposed{1, 1, 1};
  std::vector<double> counts{30, 10, 0, 5, 60, 15};
  TreeData data;
  data.outcome = {1, 1, 1};
  data.exposures = {{"exposed", exposed}};
  data.counts = counts;
  const TreeModel model(two_leaves(), data);
  check(model.counts() == counts && model.set_counts()[0] == 120, "the model keeps the counts");
  const TreeFit fit = model.fit();
  check_near(fit.group_ml.exposure_mean[0], std::log(3.0), 1e-9, "the log rate ratio");
  check_near(fit.group_ml.exposure_cov[0], 1.0 / 90 + 1.0 / 30, 1e-9, "its variance");

  for (const double bad : {-1.0, 0.5, 0.0, std::nan(""), HUGE_VAL}) {
    counts[3] = bad;
    check_throws<InputError>([&] { TreeModel(two_leaves(), data); }, "a bad count, or no case");
  }
  data.counts = data.counts.first(3);
  check_throws<InputError>([&] { TreeModel(two_leaves(), data); }, "too few counts");
}

// One of three members is exposed. It is among the two cases with the odds 2 exp(effect).
void sets_with_two_cases_have_the_exact_likelihood() {
  std::vector<double> differences;
  for (int set = 0; set < 70; ++set) {
    differences.insert(differences.end(), {set < 60 ? 1.0 : 0.0, set < 60 ? 1.0 : -1.0});
  }
  TreeData data;
  data.outcome.assign(70, 1);
  data.cases.assign(70, 2);
  data.exposures = {{"exposed", differences}};
  const TreeFit fit = TreeModel(two_leaves(), data).fit();
  check_near(fit.group_ml.exposure_mean[0], std::log(3.0), 1e-9, "the log odds ratio");
  check_near(fit.group_ml.exposure_cov[0], 1.0 / 60 + 1.0 / 10, 1e-9, "its variance");
  data.cases[0] = 0;
  check_throws<InputError>([&] { TreeModel(two_leaves(), data); }, "a set without a case");
}

void malformed_input_is_refused() {
  DiscordantPairs pairs;
  pairs.add(1, 2, 2);
  OutcomeTree cyclic = two_leaves();
  cyclic.parent[0] = 2;
  check_throws<InputError>([&] { TreeModel(cyclic, pairs.data()); }, "a cycle");
  pairs.outcome.push_back(1);
  check_throws<InputError>([&] { TreeModel(two_leaves(), pairs.data()); }, "a short column");
  pairs.difference.push_back(std::nan(""));
  check_throws<InputError>([&] { TreeModel(two_leaves(), pairs.data()); }, "a missing value");
}

}  // namespace

int main() {
  each_group_gets_the_ratio_of_its_discordant_pairs();
  counts_give_the_ratio_of_their_totals();
  sets_with_two_cases_have_the_exact_likelihood();
  malformed_input_is_refused();
  return exit_status();
}
