#include "inference/search/modes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "inference/search/pilot.h"
#include "support/text.h"

namespace filbert {
namespace {

// A mode this far below the highest holds no mass, even if it is far wider and its Laplace
// approximation is poor.
constexpr double kFarBelow = 15;
constexpr double kProbeTolerance = 0.03;  // in sds of theta
// In reaches along every axis. An ascent this near to a mode will end there, and confirmed maxima
// this near are one.
constexpr double kCaptured = 0.6;
constexpr double kSame = 0.1;
constexpr double kBackHome = 1.6;  // in theta: about one step
constexpr double kSameRowSds = 2.5;
constexpr int kMostProbeSteps = 60;
constexpr int kMostExploredModes = 4;
// Probes may use this many evaluations for each of the first few hyperparameters; or more, if
// evaluations are cheap or the first ascent was long. Sampling costs so much more that it has no
// limit.
constexpr int kBudgetForEach = 25;
constexpr int kMostBudgeted = 8;
constexpr int kBudgetInAscents = 3;

constexpr int kMostSettlings = 6;
constexpr double kListedLogOdds = -5;
constexpr std::size_t kMostListed = 16;

// By more than a climb's tolerance explains. Such a point is not on the way to that mode.
bool is_above(const Maximum& at, const Mode& mode) {
  constexpr double kClearRise = 0.01;
  return at.value > mode.peak.value + kClearRise;
}

double highest_value(const std::vector<Mode>& modes) {
  return std::ranges::max_element(modes, {}, [](const Mode& mode) { return mode.peak.value; })
      ->peak.value;
}

}  // namespace

bool Mode::shares_x_with(const Laplace& laplace, bool but_for_switches) const {
  if (laplace.problem.concave()) return true;
  Vector gaps =
      (laplace.mode().eta - eta).cwiseAbs2() -
      kSameRowSds * kSameRowSds * (row_variances + laplace.row_variances().head(eta.size()));
  for (const Switch& one : switches) {
    for (const int row : one.rows) gaps[row] = but_for_switches ? 0 : gaps[row];
  }
  // Maximum likelihood gives rows without effects no variance, so the noise is the yardstick too.
  return std::ranges::all_of(laplace.problem.layout.segments, [&](const Segment& rows) {
    const auto own = Eigen::seqN(rows.first, rows.count);
    return gaps(own).maxCoeff() <= kSameRowSds / laplace.mode().second(own).cwiseAbs().maxCoeff();
  });
}

ModeSearch::ModeSearch(Job& job, const Chart& chart, const Maximum& start, SearchOptions options)
    : job_(job), chart_(chart), options_(std::move(options)) {
  options_.observe = nullptr;
  const int before = job.laplace.evaluations;
  if (job.problem.concave()) job.laplace.finder.loosen(kLooseNewtonTolerance);
  modes_.push_back(settled(climb(objective_, start, options_), options_, false));
  job.laplace.finder.loosen(0);
  SearchReport& report = job.fit.search = {};
  report.starts = {"initial values"};
  report.start_modes = {0};
  report.start_evaluations = {job.laplace.evaluations - before};
  if (!runs_away(modes_[0].peak)) explore();
}

bool ModeSearch::runs_away(const Maximum& peak) const {
  return runaway_parameter(job_.problem, chart_.theta_of(peak.point), peak.converged) != nullptr;
}

void ModeSearch::restart_from(const Vector& x) {
  job_.laplace.finder.start_from(x);
  best_value_ = -std::numeric_limits<double>::infinity();
}

// A trial step that goes too far can leave x in another mode, from which it would not come back.
double ModeSearch::evaluate(const Vector& point, Vector& gradient) {
  if (job_.problem.concave()) return chart_.objective(point, gradient);
  if (std::isfinite(best_value_)) job_.laplace.finder.start_from(best_x_);
  const double value = chart_.objective(point, gradient);
  if (value > best_value_) {
    best_value_ = value;
    best_x_ = job_.laplace.mode().x;
  }
  return value;
}

void ModeSearch::explore() {
  const int first = job_.fit.search.start_evaluations[0];
  const int most =
      job_.laplace.evaluations +
      std::max({kBudgetForEach * std::min(job_.problem.hyper.size() + 1, kMostBudgeted),
                kBudgetInAscents * first, job_.affordable_evaluations()});
  std::vector<int> explored;
  int left_out = 0;
  while (std::ssize(explored) < kMostExploredModes) {
    std::vector<int> waiting = contenders();
    std::erase_if(waiting, [&](int index) { return std::ranges::count(explored, index) > 0; });
    if (waiting.empty()) break;
    const int from = explored.emplace_back(waiting.front());
    go_to(from);
    const std::vector<Probe> probes = probes_from(job_, chart_.theta_of(modes_[from].peak.point));
    // Rivals are compared by their heights, which a rough climb does not give.
    if (!probes.empty() && from == 0 && options_.tolerance > kProbeTolerance) {
      options_.tolerance = kProbeTolerance;
      modes_[0] = settled(climb(objective_, modes_[0].peak, options_), options_, false);
    }
    for (const Probe& probe : probes) {
      if (job_.laplace.evaluations > most && job_.options.method != Method::kNuts) {
        ++left_out;
      } else {
        ascend(probe, from, false);
      }
    }
  }
  if (left_out > 0)
    job_.report(text("It left out ", left_out, " further starts, which would have cost too much."));
}

void ModeSearch::ascend(const Probe& probe, int from, bool keeps_switches) {
  const Vector point = chart_.point_of(probe.theta);
  const Vector home = chart_.theta_of(modes_[from].peak.point);
  ModeFinder& finder = job_.laplace.finder;
  const int before = job_.laplace.evaluations;
  current_ = -1;
  restart_from(modes_[from].x);
  finder.start_from_rows(probe.eta);
  finder.loosen(kLooseNewtonTolerance);

  int reached = -1;
  Maximum start{point, {}, Vector(point.size())};
  start.value = evaluate(point, start.gradient);
  const bool possible = std::isfinite(start.value);
  if (possible) {
    // The mode's curvature says nothing of a coordinate that has moved, so that takes a full step.
    Vector curvature = modes_[from].peak.curvature.diagonal();
    const Vector for_full_step = start.gradient.cwiseAbs().cwiseQuotient(options_.reach);
    const auto moved = (point - modes_[from].peak.point).array().abs() > options_.reach.array();
    curvature =
        moved.select(for_full_step.cwiseMax(kProbeTolerance), curvature.cwiseMax(for_full_step));
    start.curvature = curvature.asDiagonal();

    SearchOptions options = options_;
    options.tolerance = kProbeTolerance;
    options.start_is_evaluated = true;
    options.enough = [&](const Maximum& at, int steps) {
      reached = known_mode(at, kCaptured, !keeps_switches);
      const int k = probe.watched;
      const bool back_home = k >= 0 && std::abs(chart_.theta_of(at.point)[k] - home[k]) < kBackHome;
      if (reached < 0 && back_home && !is_above(at, modes_[from])) reached = from;
      return reached >= 0 || steps >= kMostProbeSteps;
    };
    start = climb(objective_, start, options);
  }
  finder.loosen(0);

  const bool is_new = possible && reached < 0 && !runs_away(start);
  if (is_new) start.value = evaluate(start.point, start.gradient);
  if (is_new && std::isfinite(start.value)) {
    Mode mode = settled(std::move(start), options_, keeps_switches);
    reached = known_mode(mode.peak, kCaptured, !keeps_switches);
    if (reached < 0) {
      current_ = reached = static_cast<int>(modes_.size());
      modes_.push_back(std::move(mode));
    }
  }
  SearchReport& report = job_.fit.search;
  report.starts.push_back(probe.name);
  report.start_modes.push_back(reached);
  report.start_evaluations.push_back(job_.laplace.evaluations - before);
}

// The evaluator must be at the peak, and is left at the result.
Mode ModeSearch::settled(Maximum peak, const SearchOptions& options, bool keeps_switches) {
  Mode mode;
  mode.peak = std::move(peak);
  describe(mode);
  for (int round = 0; !keeps_switches && round < kMostSettlings; ++round) {
    Vector eta = mode.eta;
    for (const Switch& one : mode.switches) one.apply(one.likeliest(), eta);
    if (eta == mode.eta) break;
    restart_from(mode.x);
    job_.laplace.finder.start_from_rows(eta);
    Maximum other = mode.peak;
    if (std::isfinite(evaluate(other.point, other.gradient)))
      other = climb(objective_, other, options);
    if (other.value <= mode.peak.value + kProbeTolerance * kProbeTolerance) {
      restart_from(mode.x);
      evaluate(mode.peak.point, other.gradient);
      break;
    }
    mode.peak = std::move(other);
    describe(mode);
  }
  return mode;
}

void ModeSearch::describe(Mode& mode) {
  mode.x = job_.laplace.mode().x;
  if (job_.problem.concave()) return;
  mode.eta = job_.laplace.mode().eta;
  mode.row_variances = job_.laplace.row_variances().head(mode.eta.size());
  mode.switches = find_switches(job_.laplace);
}

// The evaluator must be there.
int ModeSearch::known_mode(const Maximum& at, double nearness, bool but_for_switches,
                           int other_than) const {
  // A chart may give one theta several points.
  const auto unfolded = [&](const Vector& point) {
    return chart_.point_of(chart_.theta_of(point));
  };
  const Vector here = unfolded(at.point);
  for (int index = 0; index < std::ssize(modes_); ++index) {
    const Mode& mode = modes_[index];
    if (index == other_than || !std::isfinite(mode.peak.value) || is_above(at, mode)) continue;
    const auto gaps = (unfolded(mode.peak.point) - here).eval();
    if ((gaps.array().abs() <= nearness * options_.reach.array()).all() &&
        mode.shares_x_with(job_.laplace, but_for_switches)) {
      return index;
    }
  }
  return -1;
}

bool ModeSearch::list_switches() {
  lists_switches_ = true;
  for (const int from : contenders()) {
    std::vector<std::pair<double, Vector>> listed{
        {modes_[from].peak.value - highest_value(modes_), modes_[from].eta}};
    for (const Switch& one : modes_[from].switches) {
      for (std::size_t k = 0, count = listed.size(); k < count; ++k) {
        for (int setting = 1; setting < std::ssize(one.settings); ++setting) {
          const double log_odds = listed[k].first + one.settings[setting].log_odds;
          if (log_odds < kListedLogOdds) continue;
          one.apply(setting, listed.emplace_back(log_odds, Vector(listed[k].second)).second);
        }
      }
      if (listed.size() > kMostListed) return false;
    }
    const Vector theta = chart_.theta_of(modes_[from].peak.point);
    for (std::size_t k = 1; k < listed.size(); ++k)
      ascend({"other rows as outliers", theta, listed[k].second}, from, true);
  }
  return true;
}

bool ModeSearch::confirm(int index, const SearchOptions& options) {
  go_to(index);
  Mode& mode = modes_[index];
  restart_from(mode.x);
  SearchOptions from_here = options;
  // Differences of the gradient need x exactly, and the first ascent found it only roughly.
  from_here.start_is_evaluated = job_.problem.quadratic();
  mode.peak = maximise(objective_, mode.peak, from_here);
  describe(mode);
  const int same = known_mode(mode.peak, kSame, !lists_switches_, index);
  if (same < 0) return true;
  std::ranges::replace(job_.fit.search.start_modes, index, same);
  mode.peak.value = -std::numeric_limits<double>::infinity();
  return false;
}

void ModeSearch::go_to(int index) {
  if (std::exchange(current_, index) == index) return;
  Mode& mode = modes_[index];
  restart_from(mode.x);
  mode.peak.value = evaluate(mode.peak.point, mode.peak.gradient);
}

std::vector<int> ModeSearch::contenders() const {
  std::vector<int> result;
  const double lowest = highest_value(modes_) - kFarBelow;
  for (int index = 0; index < std::ssize(modes_); ++index) {
    if (modes_[index].peak.value >= lowest) result.push_back(index);
  }
  std::ranges::stable_sort(result, {}, [&](int index) { return -modes_[index].peak.value; });
  return result;
}

std::vector<Mode> ModeSearch::finish(const std::vector<int>& order) {
  go_to(order[0]);
  std::vector<int> all = order;
  for (int index = 0; index < std::ssize(modes_); ++index) {
    if (std::isfinite(modes_[index].peak.value) && std::ranges::count(order, index) == 0)
      all.push_back(index);
  }
  SearchReport& report = job_.fit.search;
  const Design::Structure& structure = job_.problem.structure;
  for (const int index : all) {
    const Mode& mode = modes_[index];
    report.heights.push_back(mode.peak.value);
    report.masses.push_back(job_.options.method == Method::kMl ? Fit::kNone : 0);
    std::vector<double> coefficients(structure.coefficient_names.size());
    structure.report_coefficients(as_span(mode.x).subspan(structure.latent_size()), coefficients);
    report.places.insert(report.places.end(), coefficients.begin(), coefficients.end());
    const std::vector<double> values = job_.parameters_at(chart_.theta_of(mode.peak.point));
    for (const int k : job_.problem.hyper.free()) report.places.push_back(values[k]);
  }
  for (int& index : report.start_modes) {
    const auto found = std::ranges::find(all, index);
    index = found == all.end() ? -1 : static_cast<int>(found - all.begin());
  }
  std::vector<Mode> result;
  result.reserve(order.size());
  for (const int index : order) result.push_back(std::move(modes_[index]));
  return result;
}

Maximum climb_to_highest(Job& job, const Chart& chart, const Maximum& start,
                         const SearchOptions& options) {
  ModeSearch search(job, chart, start, options);
  return search.finish({search.contenders().front()}).front().peak;
}

}  // namespace filbert
