#include "inference/exact/stations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "filbert/errors.h"
#include "latent/costs.h"

namespace filbert {
namespace {

// Draws beyond one for each term: for the plan, and for each station.
constexpr int kPlanningTrials = 48;
constexpr int kStationTrials = 10;
// The most that a station may add to the variance of the log weight. Beyond the last, chains stick.
constexpr std::array kTolerances{0.02, 0.05, 0.12};
constexpr int kMostServedSweeps = 2;
// Of squared distances: stations this much further apart than their reach leave few gaps.
constexpr double kSpacing = 2.4;
constexpr int kMostMisses = 40;  // places in a row that would not repay a station
constexpr double kLeastGain = 1.25;
// The search and the warm-up, as a share of the work of sampling.
constexpr double kShareSpent = 0.15;
// Beside as many factors as the chains themselves hold.
constexpr double kStationBytes = 256e6;

// The work of one sweep, with its own factor and with a station's, and that of making a station.
struct Prices {
  Prices(const Problem& problem, double passes) {
    const Costs costs(problem);
    const double hypers = problem.hyper.size();
    own = costs.factor + passes * (costs.solve / 2 + costs.rows);
    served = own - costs.factor + costs.product;
    building = costs.factor + hypers * costs.solve +
               (kStationTrials + problem.structure.term_count()) * (3 + hypers) * costs.product;
    bytes = costs.factor_bytes;
  }

  double own;
  double served;
  double building;
  double bytes;
};

// Effective draws for each one kept, where stations accept this share of what a factor would. The
// share counts twice, because rejections come in runs.
double efficiency(double acceptance, int sweeps) {
  constexpr double kUsualRenewal = 0.8;
  const double correlation = std::pow(1 - kUsualRenewal * acceptance * acceptance, sweeps);
  return (1 - correlation) / (1 + correlation);
}

Vector mismatches(const Matrix& visits, const Vector& centre, const Matrix& mismatch) {
  const Matrix moves = visits.colwise() - centre;
  return moves.cwiseProduct(times(mismatch, moves)).colwise().sum().transpose();
}

// Goes through the visits, and puts a station on each that is far enough from the others and has
// enough unserved ones around it. `place` makes one, and returns its mismatch or null. Returns the
// gain in effective draws for the work.
double cover(const Matrix& visits, const Prices& prices, double draws, int each, double most,
             double tolerance, const Matrix& guess,
             const std::function<const Matrix*(const Vector&)>& place) {
  const double sweeps = draws * each;
  const double for_each = sweeps / static_cast<double>(visits.cols());
  Eigen::ArrayXd least =
      Eigen::ArrayXd::Constant(visits.cols(), std::numeric_limits<double>::max());
  std::vector<const Matrix*> nearest(visits.cols(), &guess);
  int count = 0;
  for (int k = 0, misses = 0; k < visits.cols() && count < most && misses < kMostMisses; ++k) {
    if (least[k] < kSpacing * tolerance) continue;
    const Vector expected = mismatches(visits, visits.col(k), *nearest[k]);
    const auto gained =
        static_cast<double>((expected.array() < tolerance && least >= tolerance).count());
    const bool pays = (gained - 1) * for_each * (prices.own - prices.served) > prices.building;
    const Matrix* mismatch = pays ? place(visits.col(k)) : nullptr;
    misses = mismatch == nullptr ? misses + 1 : 0;
    if (mismatch == nullptr) continue;
    ++count;
    const Vector found = mismatches(visits, visits.col(k), *mismatch);
    for (Eigen::Index other = 0; other < found.size(); ++other) {
      if (found[other] >= least[other]) continue;
      least[other] = found[other];
      nearest[other] = mismatch;
    }
  }
  const double served = (least < tolerance).cast<double>().mean();
  const double acceptance = std::erfc(std::sqrt((least < tolerance).select(least, 0).mean()) / 2);
  const double spent = kShareSpent * draws * prices.own;
  const double before = spent + draws * prices.own;
  const double after = spent + count * prices.building +
                       sweeps * (served * prices.served + (1 - served) * prices.own);
  return efficiency(acceptance, each) / efficiency(1, 1) * before / after;
}

}  // namespace

bool Stations::may_pay(const Problem& problem, double passes) {
  const Prices prices(problem, passes);
  return problem.hyper.size() > 0 && !problem.exact_rows &&
         prices.own > 2 * kLeastGain * prices.served;
}

std::shared_ptr<const Stations> Stations::if_they_pay(Job& job, const Guide& guide,
                                                      const Frame& frame, const Matrix& visits,
                                                      Workload load, Random& random) {
  GuideGaussian workspace(job.problem, job.threads, job.progress);
  const auto build = [&](const Vector& theta, int trials,
                         double tolerance) -> std::unique_ptr<Station> {
    try {
      return std::make_unique<Station>(job.problem, guide, frame, theta, trials, tolerance,
                                       workspace, random);
    } catch (const FitError&) {
      return nullptr;
    }
  };
  const auto central = build(frame.centre, kPlanningTrials, kTolerances[0]);
  if (!central) return nullptr;

  const Prices prices(job.problem, load.passes);
  const double most = 2 * job.options.chains + kStationBytes / prices.bytes;
  auto stations = std::make_shared<Stations>();
  double best = kLeastGain;
  Matrix planned;
  for (const double tolerance : kTolerances) {
    Matrix guess = central->mismatch();
    guess.diagonal().array() += Station::curb(tolerance - kTolerances[0]);
    for (int sweeps = 1; sweeps <= kMostServedSweeps; ++sweeps) {
      const double gain = cover(visits, prices, load.draws, sweeps, most, tolerance, guess,
                                [&](const Vector&) { return &guess; });
      if (gain <= best) continue;
      best = gain;
      stations->tolerance_ = tolerance;
      stations->sweeps_ = sweeps;
      planned = guess;
    }
  }
  if (planned.size() == 0) return nullptr;

  cover(visits, prices, load.draws, stations->sweeps_, most, stations->tolerance_, planned,
        [&](const Vector& theta) -> const Matrix* {
          auto station = build(theta, kStationTrials, stations->tolerance_);
          return station ? &stations->stations_.emplace_back(std::move(station))->mismatch()
                         : nullptr;
        });
  return stations;
}

const Station* Stations::at(const Vector& theta) const {
  const Station* best = nullptr;
  double least = tolerance_;
  Vector move;
  for (const auto& station : stations_) {
    move = theta - station->theta();
    const double mismatch = move.dot(station->mismatch().lazyProduct(move));
    if (!(mismatch < least)) continue;
    least = mismatch;
    best = station.get();
  }
  return best;
}

}  // namespace filbert
