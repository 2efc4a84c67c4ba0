#include "inference/search/switches.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "latent/slices.h"
#include "sparse/operations.h"
#include "support/polling.h"

// Each group of rows is scanned along one line, on which the first row's eta moves by t. Its rows
// keep their true likelihood, and all else is the Gaussian that is left without them: their cavity.
// A row is rejected if the likelihood is convex there.

namespace filbert {
namespace {

// Odds below these stay negligible as theta varies.
constexpr double kLeastLogOdds = -7;
constexpr double kDistinctSds = 1.5;
constexpr int kMostLineSteps = 60;
constexpr double kSettledLine = 1e-3;  // in sds
// A group is worth a scan if this share of its rows is rejected, or if its cavity is strained by
// this many squared sds.
constexpr double kRejectedShare = 0.2;
constexpr double kStrain = 4;
// Neighbours that follow an element cannot take more than this off its prior's precision.
constexpr double kLeastOfPrior = 0.1;
// Where the coefficients give a row this leverage, few enough rows hold them for it to win them.
constexpr double kFewHolders = 0.1;
constexpr double kMovesAlong = 0.2;  // the least slope of a row that belongs to such a group

class Scanner {
 public:
  explicit Scanner(Laplace& laplace)
      : laplace_(laplace),
        structure_(laplace.problem.structure),
        observed_(laplace.problem.observed),
        mode_(laplace.mode()),
        starts_(observed_.starts()),
        variances_(structure_.rows()),
        taken_(structure_.rows()) {
    // Maximum likelihood holds the coefficients in the determinant, but here they must move.
    Hessian& hessian = laplace.finder.hessian;
    const bool held = laplace.treatment().in_determinant == Border::kHeld;
    if (held) hessian.invert(Border::kFree);
    hessian.row_variances(as_span(variances_));
    coefficient_covariance_ = hessian.coefficient_covariance();
    if (held) hessian.invert(Border::kHeld);
  }

  std::vector<Switch> run() && {
    scan_coefficients();
    scan_elements();
    for (int row = 0; row < structure_.rows(); ++row) {
      poll_now_and_then(row);
      if (observed_.weights[row] > 0) scan({{row}, {1}, {}}, std::nullopt);
    }
    return std::move(found_);
  }

 private:
  struct Expansion {
    double value = 0;
    double slope = 0;
    double curvature = 0;
    double weight = 0;  // a positive stand-in for minus the curvature
  };

  // Only a response's own predictor can treat it as an outlier.
  [[nodiscard]] bool rejected(int row) const {
    if (!(mode_.second[row] > 0)) return false;
    const RowLayout& layout = structure_.row_layout;
    const FactorRows& factor = layout.factors[layout.segments[layout.segment_of(row)].factor];
    return row < factor.first_row + factor.count;
  }

  void scan_coefficients() {
    Vector weights(structure_.rows());
    laplace_.finder.likelihood.negative_curvature(
        as_span(mode_.eta), laplace_.finder.prior.family_parameters(), as_span(weights));
    Vector own = Vector::Zero(structure_.rows());
    const Matrix no_cross = Matrix::Zero(structure_.latent_size(), structure_.fixed.size());
    structure_.fixed.add_variances(0, structure_.latent, no_cross, coefficient_covariance_,
                                   as_span(own));
    for (const auto& [first, count, factor] : structure_.row_layout.segments)
      own.segment(first, count) *= -weights.segment(first, count).minCoeff();
    Vector direction(structure_.size());
    Vector by_row(structure_.rows());
    for (int row = 0; row < structure_.rows(); ++row) {
      if (!rejected(row) || taken_[row] || own[row] < kFewHolders) continue;
      stop_if_cancelled();
      by_row = Vector::Unit(by_row.size(), row);
      laplace_.finder.prior.row_map().transposed_product(as_span(by_row), as_span(direction));
      laplace_.finder.hessian.gaussian().solve(as_span(direction));
      by_row.setZero();
      laplace_.finder.prior.row_map().add_product(as_span(direction), as_span(by_row), 1);
      Switch group{{row}, {1}, {}};
      for (int other = 0; other < by_row.size(); ++other) {
        const double slope = by_row[other] / by_row[row];
        if (other == row || std::abs(slope) < kMovesAlong || observed_.weights[other] == 0)
          continue;
        group.rows.push_back(other);
        group.slopes.push_back(slope);
      }
      scan(std::move(group), std::nullopt);
    }
  }

  void scan_elements() {
    const SparseMatrix users = transpose(structure_.latent.map());
    for (int element = 0; element < users.rows; ++element) {
      poll_now_and_then(element);
      Switch group;
      for (int at = users.starts[element]; at < users.starts[element + 1]; ++at) {
        const int row = users.indices[at];
        if (row >= structure_.rows() || observed_.weights[row] == 0 || users.values[at] == 0)
          continue;
        group.rows.push_back(row);
        group.slopes.push_back(users.values[at]);
        if (std::abs(group.slopes.back()) <= std::abs(group.slopes[0])) continue;
        std::swap(group.rows[0], group.rows.back());
        std::swap(group.slopes[0], group.slopes.back());
      }
      if (group.rows.size() < 2) continue;
      const double lead = group.slopes[0];
      for (double& slope : group.slopes) slope /= lead;
      const int diagonal = structure_.prior_pattern.starts[element + 1] - 1;
      scan(std::move(group), laplace_.finder.prior.values()[diagonal] / (lead * lead));
    }
  }

  // `prior` is the precision of t with all other elements held, if the group is one element's.
  void scan(Switch group, std::optional<double> prior) {
    if (std::ssize(group.rows) > kFamilyBlock) return;
    double pull = 0;
    double own_curvature = 0;
    std::vector<double> starts;
    for (std::size_t k = 0; k < group.rows.size(); ++k) {
      const int row = group.rows[k];
      const double slope = group.slopes[k];
      if (taken_[row]) return;
      pull += slope * mode_.first[row];
      own_curvature += slope * slope * mode_.second[row];
      if (rejected(row)) starts.push_back((starts_[row] - mode_.eta[row]) / slope);
    }
    const double variance = variances_[group.rows[0]];
    double cavity = std::max(1 / variance + own_curvature, 0.0);
    if (prior) cavity = std::clamp(cavity, kLeastOfPrior * *prior, *prior);
    if (static_cast<double>(starts.size()) <
        kRejectedShare * static_cast<double>(group.rows.size()))
      starts.clear();
    if (cavity > 0 && pull * pull > kStrain * cavity) starts.push_back(-pull / cavity);
    if (starts.empty()) return;

    const auto along_line = [&](double t) {
      Expansion sum = expand(group, t);
      return Expansion{sum.value - t * (pull + 0.5 * cavity * t), sum.slope - pull - cavity * t,
                       sum.curvature - cavity, sum.weight + cavity};
    };
    const double at_mode = along_line(0).value;
    group.settings = {{0, std::sqrt(variance), 0}};
    const auto is_known = [&](double t) {
      return std::ranges::any_of(group.settings, [&](const Switch::Setting& setting) {
        return std::abs(t - setting.move) < kDistinctSds * setting.sd;
      });
    };
    for (double t : starts) {
      for (int count = 0; count < kMostLineSteps && !is_known(t); ++count) {
        const Expansion here = along_line(t);
        t += here.slope / here.weight;
        if (here.curvature >= 0 || std::abs(here.slope) > kSettledLine * std::sqrt(-here.curvature))
          continue;
        const double sd = 1 / std::sqrt(-here.curvature);
        const double log_odds = here.value - at_mode + std::log(sd / group.settings[0].sd);
        if (log_odds > kLeastLogOdds) group.settings.push_back({t, sd, log_odds});
        break;
      }
    }
    if (group.settings.size() == 1) return;
    for (const int row : group.rows) taken_[row] = true;
    found_.push_back(std::move(group));
  }

  // The group's own log likelihood, in t.
  [[nodiscard]] Expansion expand(const Switch& group, double t) const {
    const RowLayout& layout = structure_.row_layout;
    Expansion sum;
    for (std::size_t first = 0, end = 0; first < group.rows.size(); first = end) {
      const int segment = layout.segment_of(group.rows[first]);
      while (end < group.rows.size() && layout.segment_of(group.rows[end]) == segment) ++end;
      add_run(segment, std::span(group.rows).subspan(first, end - first),
              std::span(group.slopes).subspan(first, end - first), t, sum);
    }
    return sum;
  }

  // For some rows of one predictor.
  void add_run(int segment, std::span<const int> rows, std::span<const double> slopes, double t,
               Expansion& sum) const {
    const Segment& own = structure_.row_layout.segments[segment];
    std::vector<int> observations(rows.size());
    std::ranges::transform(rows, observations.begin(), [&](int row) { return row - own.first; });
    Slices slices(laplace_.problem, own.factor, observations);
    slices.start_at(as_span(mode_.eta));
    const int predictor = segment - structure_.row_layout.factors[own.factor].first_segment;
    std::ranges::copy(slopes, slices.direction()[predictor].begin());

    std::array<std::array<double, kFamilyBlock>, 5> buffers;
    const auto buffer = [&](int k) { return std::span(buffers[k]).first(rows.size()); };
    const auto [places, positive] = std::array{buffer(0), buffer(1)};
    const Derivatives out{buffer(2), buffer(3), buffer(4), {}};
    std::ranges::fill(places, t);
    slices.expand(places, laplace_.finder.prior.family_parameters(), out);
    slices.positive_weight(places, laplace_.finder.prior.family_parameters(), positive);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double weight = observed_.weights[rows[k]];
      sum.value += weight * out.value[k];
      sum.slope += weight * out.first[k];
      sum.curvature += weight * out.second[k];
      sum.weight += weight * positive[k];
    }
  }

  Laplace& laplace_;
  const Design::Structure& structure_;
  const Observed& observed_;
  const JointPoint& mode_;
  Vector starts_;
  Vector variances_;
  Matrix coefficient_covariance_;
  std::vector<bool> taken_;
  std::vector<Switch> found_;
};

}  // namespace

int Switch::likeliest() const {
  return static_cast<int>(std::ranges::max_element(settings, {}, &Setting::log_odds) -
                          settings.begin());
}

void Switch::apply(int setting, Vector& eta) const {
  for (std::size_t k = 0; k < rows.size(); ++k) eta[rows[k]] += slopes[k] * settings[setting].move;
}

std::vector<Switch> find_switches(Laplace& laplace) {
  if (laplace.problem.concave()) return {};
  return Scanner(laplace).run();
}

}  // namespace filbert
