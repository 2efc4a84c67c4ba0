// The tree model on matched pairs. The exposure raises the odds of one branch's two outcomes.

#include <filbert/random.h>
#include <filbert/tree_model.h>

#include <cmath>
#include <iostream>

int main() {
  // A root, two branches, and two outcomes under each.
  const filbert::OutcomeTree tree{
      .parent = {-1, 0, 0, 1, 1, 2, 2}, .level = {0, 0, 0, 1, 1, 1, 1}, .a = {1, 1}, .b = {1, 1}};

  filbert::Random random(1);
  filbert::TreeData data;
  std::vector<double> case_minus_control;
  for (int pair = 0; pair < 8000; ++pair) {
    const int outcome = 3 + pair % 4;
    const double log_odds_ratio = tree.parent[outcome] == 1 ? 0.5 : 0;
    const double difference = random.normal();
    const bool first_is_case = random.uniform() < 1 / (1 + std::exp(-log_odds_ratio * difference));
    data.outcome.push_back(outcome);
    case_minus_control.push_back(first_is_case ? difference : -difference);
  }
  data.exposures.push_back({"pollution", case_minus_control});

  const filbert::TreeFit fit = filbert::TreeModel(tree, data).fit();
  for (int outcome = 3; outcome < 7; ++outcome) {
    std::cout << "outcome " << outcome << ": group " << fit.group[outcome] << ", odds ratio "
              << std::exp(fit.effects.exposure_mean[outcome]) << '\n';
  }
}
