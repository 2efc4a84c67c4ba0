#include "inference/exact/territory.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace filbert {
namespace {

// The odds of a setting change with theta, so none is proposed less often than this.
constexpr double kLeastChance = 0.03;
// Of one setting against its nearest neighbour, at its own peak.
constexpr double kLogOddsAtSetting = 8;

}  // namespace

Territory::Territory(Job& job, const Territories& all, int index, const Mode& mode)
    : all_(all), index_(index), switches_(mode.switches.size()) {
  if (switches_.empty()) return;
  GuideGaussian gaussian(job.problem, job.threads, job.progress);
  if (!gaussian.prior.move_to(as_span(mode.peak.point))) {
    switches_.clear();
    return;
  }
  // The first settings of all switches at once, then the second, and so on.
  for (int setting = 0, left = switches(); left > 0; ++setting) {
    Sites sites{mode.eta - as_const_vector(job.problem.structure.offset), {}, {}};
    Vector variances = mode.row_variances;
    for (const Switch& one : mode.switches) {
      if (setting >= std::ssize(one.settings)) continue;
      one.apply(setting, sites.centre);
      variances(one.rows) = (one.settings[setting].sd * as_const_vector(one.slopes)).cwiseAbs2();
    }
    gaussian.average_over_rows(variances, sites);
    for (int k = 0; const Switch& one : mode.switches) {
      Choices& choices = switches_[k++];
      if (setting >= std::ssize(one.settings)) continue;
      choices.all.push_back(
          {mode.eta[one.rows[0]] + one.settings[setting].move,
           std::exp(one.settings[setting].log_odds - one.settings[one.likeliest()].log_odds),
           {sites.centre(one.rows), sites.slope(one.rows), sites.curvature(one.rows)}});
      left -= choices.all.size() == one.settings.size() ? 1 : 0;
    }
  }

  for (int k = 0; Choices& choices : switches_) {
    choices.rows = mode.switches[k++].rows;
    double total = 0;
    double nearest = std::numeric_limits<double>::infinity();
    for (Choice& choice : choices.all) {
      total += choice.chance = std::max(choice.chance, kLeastChance);
      for (const Choice* other = choices.all.data(); other != &choice; ++other)
        nearest = std::min(nearest, std::abs(other->eta - choice.eta));
    }
    choices.sharpness = kLogOddsAtSetting / (nearest * nearest);
    for (Choice& choice : choices.all) {
      choice.chance /= total;
      expected_changes_ += choice.chance * (1 - choice.chance);
    }
  }
}

int Territory::draw_setting(int which, Random& random) const {
  const std::vector<Choice>& all = switches_[which].all;
  int setting = 0;
  for (double left = random.uniform(); setting + 1 < std::ssize(all); ++setting) {
    if (left -= all[setting].chance; left < 0) break;
  }
  return setting;
}

void Territory::impose(const Settings& settings, Sites& sites) const {
  for (int k = 0; const auto& [rows, all, sharpness] : switches_) {
    const Sites& own = all[settings[k++]].sites;
    sites.centre(rows) = own.centre;
    sites.slope(rows) = own.slope;
    sites.curvature(rows) = own.curvature;
  }
}

double Territory::log_weight(const Settings& settings, const Vector& theta,
                             const Vector& eta) const {
  double sum = all_.log_share(index_, theta, eta);
  for (int k = 0; const Choices& choices : switches_) {
    const auto score = [&](const Choice& choice) {
      return -choices.sharpness * std::pow(eta[choices.rows[0]] - choice.eta, 2);
    };
    const Choice& chosen = choices.all[settings[k++]];
    double odds = 0;
    for (const Choice& choice : choices.all) odds += std::exp(score(choice) - score(chosen));
    sum -= std::log(odds * chosen.chance);
  }
  return sum;
}

}  // namespace filbert
