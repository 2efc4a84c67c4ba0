#include "inference/search/probes.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "inference/search/level_screen.h"
#include "inference/search/pilot.h"
#include "latent/trimmed_regression.h"
#include "support/text.h"

namespace filbert {
namespace {

// On the scale of theta, probes lie this far below and above a parameter's usual size, and at least
// this far from the mode. A mode that is further out than that on one side needs no probe there.
constexpr double kBelowUsual = 4.5;
constexpr double kAboveUsual = 2.5;
constexpr double kLeastDistance = 3;
constexpr int kMostTrimmedStarts = 3;

// With this many evaluations in a tenth of a second, every probe is made without a screen.
constexpr int kCheapProbes = 300;
// With fewer levels for each entry of a covariance matrix, the screen cannot speak for it.
constexpr int kLevelsForScreen = 10;

class ProbeList {
 public:
  ProbeList(Job& job, const Vector& theta)
      : job_(job),
        structure_(job.problem.structure),
        hyper_(job.problem.hyper),
        theta_(theta),
        bayesian_(job.options.method != Method::kMl),
        cheap_(job.options.method == Method::kNuts ||
               job.affordable_evaluations() >= kCheapProbes) {}

  std::vector<Probe> make() && {
    add_trimmed_starts();
    const int family = structure_.term_count();
    std::vector<int> others;
    bool suspect = thorough_ || !job_.problem.concave() || !structure_.loaded.empty() ||
                   (bayesian_ && has_own_coefficient_prior());
    for (int k = 0; k < hyper_.size(); ++k) {
      const int term = structure_.term_of(hyper_.free()[k]);
      const bool screened = term < family && !thorough_ && can_screen(term);
      if (term < family && is_scale(k)) {
        suspect = add_along(k, screened) || suspect;
      } else if (!screened) {
        others.push_back(k);
        suspect = suspect || term < family;
      }
    }
    // Alone, a concave family's parameters have one explanation.
    for (const int k : others) {
      if (suspect) add_along(k, false);
    }
    return std::move(probes_);
  }

 private:
  [[nodiscard]] const Parameter& parameter(int k) const { return hyper_.all()[hyper_.free()[k]]; }
  [[nodiscard]] bool is_scale(int k) const { return parameter(k).unit == Parameter::Unit::kEffect; }

  [[nodiscard]] bool has_own_coefficient_prior() const {
    return std::ranges::any_of(structure_.estimated,
                               [&](int j) { return structure_.coefficient_prior(j) != nullptr; });
  }

  [[nodiscard]] bool can_screen(int term) const {
    const TermLayout& layout = structure_.layout(term);
    const bool tied = std::ranges::any_of(
        hyper_.all(), [](const Parameter& own) { return own.prior.kind == Prior::Kind::kTied; });
    const auto entries = std::ssize(layout.parameters);
    return layout.exchangeable && !tied &&
           (entries == 1 || layout.size() / layout.components >= kLevelsForScreen * entries);
  }

  // Whether the screen's density rises anywhere on the way from the mode to this end.
  [[nodiscard]] bool rises_towards(const LevelScreen& screen, int k, double end) const {
    const double side = end > theta_[k] ? 1 : -1;
    Vector theta = theta_;
    Vector gradient(theta.size());
    for (int rung = 1; rung <= side * (end - theta_[k]); ++rung) {
      theta[k] = theta_[k] + side * rung;
      gradient.setZero();
      if (bayesian_) hyper_.log_prior(as_span(theta), as_span(gradient));
      if (side * (screen.slope(side * rung) + gradient[k]) > 0) return true;
    }
    return false;
  }

  // True if it added any.
  bool add_along(int k, bool screened) {
    const Parameter& own = parameter(k);
    const double usual = hyper_.unconstrained(k, own.yardstick());
    const double rough = hyper_.unconstrained(k, own.initial);
    const double low = std::min(usual, rough) - kBelowUsual;
    const bool two_sided = own.unit == Parameter::Unit::kAbsolute;
    const double high = std::max(usual, rough) + (two_sided ? kBelowUsual : kAboveUsual);
    std::optional<LevelScreen> screen;
    if (screened) screen.emplace(job_.laplace, hyper_.free()[k]);

    // A smooth's search starts from a rough curve, and only a far smoother one is a rival.
    const int term = structure_.term_of(hyper_.free()[k]);
    const bool brief =
        !bayesian_ && term < structure_.term_count() && structure_.layout(term).refinable;

    const std::size_t before = probes_.size();
    const auto add = [&](const char* what, double value) {
      if (screen && !rises_towards(*screen, k, value)) return;
      probes_.push_back(
          {text(what, " ", own.name), theta_, {}, (cheap_ && !brief) || screened ? -1 : k});
      probes_.back().theta[k] = value;
      if (!thorough_) return;
      // An ascent from the end stops at the outermost mode, and would hide any before it.
      probes_.push_back({text("fairly ", what, " ", own.name), theta_, {}});
      probes_.back().theta[k] = (theta_[k] + value) / 2;
    };
    if (theta_[k] > low - kLeastDistance) add("low", std::min(low, theta_[k] - kLeastDistance));
    if (brief && theta_[k] > low + kLeastDistance) return false;
    if (theta_[k] < high + kLeastDistance) add("high", std::max(high, theta_[k] + kLeastDistance));
    return !brief && probes_.size() > before;
  }

  void add_trimmed_starts() {
    const Vector& eta = job_.laplace.mode().eta;
    for (int k = 0; const FactorRows& factor : job_.problem.layout.factors) {
      for (const Vector& move : factor.traits().robust
                                    ? trimmed_regressions(job_.problem, k, eta, kMostTrimmedStarts)
                                    : std::vector<Vector>())
        probes_.push_back({"trimmed regression", with_family_fitted_to(eta + move), eta + move});
      ++k;
    }
  }

  // The mode's noise may be wide enough to hide the very rows that a start leaves out.
  Vector with_family_fitted_to(const Vector& eta) {
    Likelihood& likelihood = job_.laplace.finder.likelihood;
    const Vector none = Vector::Zero(job_.problem.layout.packed);
    std::vector<double> values(hyper_.all().size());
    std::vector<double> slopes(values.size());
    const auto own = job_.problem.of_family(std::span(values));
    const auto own_slopes = job_.problem.of_family(std::span(slopes));
    const Objective objective = [&](const Vector& theta, Vector& gradient) {
      job_.progress.advance(0);
      gradient.setZero();
      std::ranges::fill(slopes, 0.0);
      if (!hyper_.constrain(as_span(theta), values))
        return -std::numeric_limits<double>::infinity();
      const double value = likelihood.kernel(as_span(eta), own) +
                           likelihood.constant(own, own_slopes) +
                           hyper_.log_prior(as_span(theta), as_span(gradient));
      likelihood.add_slopes(as_span(eta), own, as_span(none), as_span(none), own_slopes);
      hyper_.pullback(as_span(theta), slopes, as_span(gradient));
      for (int k = 0; k < gradient.size(); ++k) {
        if (structure_.term_of(hyper_.free()[k]) < structure_.term_count()) gradient[k] = 0;
      }
      return value;
    };
    Maximum start = first_guess(job_.problem);
    for (int k = 0; k < theta_.size(); ++k) {
      if (structure_.term_of(hyper_.free()[k]) < structure_.term_count())
        start.point[k] = theta_[k];
    }
    Vector gradient(theta_.size());
    if (!std::isfinite(objective(start.point, gradient))) return theta_;
    return climb(objective, start, options_in_theta(job_.problem, kRoughly)).point;
  }

  static constexpr double kRoughly = 1;  // sds from a maximum

  Job& job_;
  const Design::Structure& structure_;
  const Hyperparameters& hyper_;
  const Vector& theta_;
  bool bayesian_;
  bool cheap_;  // beside the rest of the fit, or in time
  // Maximum likelihood is so quick that a full set of probes would be most of its time.
  bool thorough_ = cheap_ && bayesian_;
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> probes_from(Job& job, const Vector& theta) {
  return ProbeList(job, theta).make();
}

}  // namespace filbert
