#include "inference/exact/exact_chain.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "filbert/errors.h"

namespace filbert {
namespace {

// A quarter turn gives new normals; a little more makes successive draws of x antithetic.
constexpr double kShortestTurn = 1.35;
constexpr double kLongestTurn = 1.95;
constexpr int kMostNoiseSteps = 48;

// The other sweeps take Hamiltonian steps, which can leave a tail where the weight is high.
constexpr double kJointShare = 0.9;

// Each costs a factorisation, so with more switches than this can serve, a sweep visits only some.
constexpr double kSwitchesInSweep = 6;
constexpr double kDivergence = 1000;  // an error in the energy, as in Stan

constexpr std::size_t kMostChanges = 1000;
constexpr double kNoiseAcceptance = 0.8;
constexpr double kLocalAcceptance = 0.45;

double acceptance_probability(double log_ratio) {
  return std::isnan(log_ratio) ? 0 : std::exp(std::min(log_ratio, 0.0));
}

// The exact flow of a standard normal.
void rotate(double angle, Vector& position, Vector& momentum) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (Eigen::Index i = 0; i < position.size(); ++i) {
    const double before = position[i];
    position[i] = cosine * before + sine * momentum[i];
    momentum[i] = cosine * momentum[i] - sine * before;
  }
}

}  // namespace

ExactChain::ExactChain(const Problem& problem, const Territory& territory,
                       const FitOptions& options, int threads, Random random, Progress& progress)
    : territory_(territory),
      options_(options),
      random_(random),
      progress_(progress),
      current_(std::make_unique<GuidedTarget>(problem, territory, threads, progress)),
      proposed_(std::make_unique<GuidedTarget>(problem, territory, threads, progress)),
      noise_(current_->noise_size()),
      settings_(territory.switches()),
      momentum_(Vector::Zero(noise_.size())) {}

// Chains start apart, so that R-hat means something, but draw in until the start is possible.
void ExactChain::choose_start() {
  const Frame& frame = tuning_->guide.frame();
  Vector w(frame.size());
  random_.fill_normal(as_span(w));
  random_.fill_normal(as_span(noise_));
  for (int attempt = 0; attempt < 30; ++attempt, w /= 2, noise_ /= 2) {
    theta_ = frame.theta(w);
    if (!current_->move_to(tuning_->guide, theta_, settings_)) continue;
    const double at_mean = current_->log_weight(0 * noise_, x_);
    log_weight_ = current_->log_weight(noise_, x_);
    if (log_weight_ > at_mean - 10 - static_cast<double>(noise_.size())) return;
  }
  throw FitError("The sampler found no starting point with a positive density. Use firmer priors.");
}

void ExactChain::prepare(const Tuning& tuning) {
  const bool first = std::exchange(tuning_, &tuning) == nullptr;
  surrogate_ = tuning.surrogate;
  current_->use(tuning.stations.get());
  proposed_->use(tuning.stations.get());
  noise_step = tuning.noise_step;
  local_step = tuning.local_step;
  accepted_jumps = 0;
  change_from_noise = 0;
  steps_taken = 0;
  sweeps_made_ = 0;
  const Frame& frame = tuning.frame;
  if (frame.size() > 0) {
    const Metric metric(frame.size(), as_span(frame.covariance));
    jumps_.emplace(metric, tuning.theta_step, options_.max_depth);
    local_.emplace(metric, local_step, 1);
  }
  if (first || !current_->move_to(tuning.guide, theta_, settings_)) return choose_start();
  log_weight_ = current_->log_weight(noise_, x_);
  if (!std::isfinite(log_weight_)) choose_start();
}

// Moves on the surrogate cost next to nothing, and a few in a row make a proposal that is nearly
// independent of the last. Each is reversible and their order is a palindrome, so the whole is too.
void ExactChain::jump() {
  jumps_->transition(*surrogate_, as_span(next_theta_), random_);
  if (tuning_->hops) surrogate_->hop(next_theta_, random_);
  jumps_->transition(*surrogate_, as_span(next_theta_), random_);
}

double ExactChain::excess() { return log_weight_ - surrogate_->log_density(as_span(theta_), {}); }

double ExactChain::excess_of_proposal(const Vector& theta) {
  next_theta_ = theta;
  next_noise_.resize(noise_.size());
  random_.fill_normal(as_span(next_noise_));
  Settings settings(settings_.size());
  for (int k = 0; k < territory_.switches(); ++k) settings[k] = territory_.draw_setting(k, random_);
  return log_weight_of_proposal(next_noise_, settings) -
         surrogate_->log_density(as_span(next_theta_), {});
}

void ExactChain::return_to(State state) {
  theta_ = std::move(state.theta);
  noise_ = std::move(state.noise);
  settings_ = std::move(state.settings);
}

double ExactChain::log_weight_of_proposal(const Vector& noise, const Settings& settings) {
  ++stats_.n_steps;
  return proposed_->move_to(tuning_->guide, next_theta_, settings)
             ? proposed_->log_weight(noise, next_x_)
             : -std::numeric_limits<double>::infinity();
}

// The proposal is reversible for the surrogate, so only the excess over it enters the ratio.
double ExactChain::chance_of_proposal(double log_weight, double power) {
  return acceptance_probability(
      power * (log_weight - surrogate_->log_density(as_span(next_theta_), {}) - excess()));
}

// Takes the proposed theta and x with this probability, and says whether it did.
bool ExactChain::settle(double probability, double log_weight) {
  if (random_.uniform() >= probability) return false;
  current_.swap(proposed_);
  theta_ = next_theta_;
  x_.swap(next_x_);
  log_weight_ = log_weight;
  return true;
}

double ExactChain::move_theta(double power) {
  if (next_theta_ == theta_) return 0;
  const double log_weight = log_weight_of_proposal(noise_, settings_);
  if (changes.size() < kMostChanges)
    changes.push_back({theta_, next_theta_, std::max(log_weight - log_weight_, -1e6)});
  const double probability = chance_of_proposal(log_weight, power);
  settle(probability, log_weight);
  return probability;
}

// A turn of z is reversible for its normal density, so it can ride on the jump in theta. That takes
// one pass over the rows, where separate moves take three.
void ExactChain::move_jointly(double power) {
  random_.fill_normal(as_span(momentum_));
  next_noise_ = noise_;
  rotate(draw_turn(), next_noise_, momentum_);
  const double log_weight = log_weight_of_proposal(next_noise_, settings_);
  stats_.acceptance_rate = chance_of_proposal(log_weight, power);
  if (settle(stats_.acceptance_rate, log_weight)) noise_.swap(next_noise_);
}

// With z held, x moves to the other setting's Gaussian, so there is no valley to cross.
void ExactChain::move_switches(double power) {
  const int all = territory_.switches();
  const double share = std::min(1.0, kSwitchesInSweep / territory_.expected_changes());
  next_theta_ = theta_;
  for (int count = 0; count < share * all; ++count, next_switch_ = (next_switch_ + 1) % all) {
    int& setting = settings_[next_switch_];
    const int before = std::exchange(setting, territory_.draw_setting(next_switch_, random_));
    if (setting == before) continue;
    const double log_weight = log_weight_of_proposal(noise_, settings_);
    if (!settle(chance_of_proposal(log_weight, power), log_weight)) setting = before;
  }
}

// At one theta a move of x is a move of z, with a constant Jacobian.
void ExactChain::move_along(const Shoulder& shoulder, double power) {
  const std::optional<Shoulder::Jump> jump = shoulder.propose(x_, random_);
  if (!jump) return;
  current_->noise_for(jump->move, next_noise_);
  next_noise_ += noise_;
  const double log_weight = current_->log_weight(next_noise_, next_x_);
  ++stats_.n_steps;
  const double log_ratio = jump->log_odds + power * (log_weight - log_weight_) +
                           0.5 * (noise_.squaredNorm() - next_noise_.squaredNorm());
  if (random_.uniform() >= acceptance_probability(log_ratio)) return;
  noise_.swap(next_noise_);
  x_.swap(next_x_);
  log_weight_ = log_weight;
}

double ExactChain::draw_turn() {
  return kShortestTurn + (kLongestTurn - kShortestTurn) * random_.uniform();
}

// Hamiltonian steps that follow the normal part exactly and are kicked by the weight.
void ExactChain::move_noise(double power) {
  if (!current_->depends_on_noise()) {
    random_.fill_normal(as_span(noise_));
    return current_->draw(noise_, x_);
  }
  // Now and then shorter steps are tried, which can leave a stiff corner where the usual ones fail.
  const double chance = random_.uniform();
  const double usual =
      noise_step * (chance < 0.02 ? 0.15 : 1) * (chance >= 0.02 && chance < 0.08 ? 0.5 : 1);
  const double turn = std::min(draw_turn(), kMostNoiseSteps * usual);
  const int steps = std::max(1, static_cast<int>(turn / usual + random_.uniform()));
  const double step = turn / steps;

  random_.fill_normal(as_span(momentum_));
  next_noise_ = noise_;
  const double before =
      0.5 * (noise_.squaredNorm() + momentum_.squaredNorm()) - power * log_weight_;
  for (int count = 0; count < steps; ++count) {
    progress_.advance(0);
    rotate(count == 0 ? step / 2 : step, next_noise_, momentum_);
    current_->gradient(next_noise_, next_x_, force_);
    momentum_ += (power * step) * force_;
  }
  rotate(step / 2, next_noise_, momentum_);
  const double log_weight = current_->log_weight(next_noise_, next_x_);
  const double after =
      0.5 * (next_noise_.squaredNorm() + momentum_.squaredNorm()) - power * log_weight;
  change_from_noise += std::abs(log_weight - log_weight_);
  const double probability = acceptance_probability(before - after);
  stats_.step_size = step;
  stats_.n_steps += steps + 1;
  stats_.diverging = !(after - before < kDivergence);
  if (!jumps_) stats_.acceptance_rate = probability;
  if (random_.uniform() < probability) {
    noise_.swap(next_noise_);
    x_.swap(next_x_);
    log_weight_ = log_weight;
  }
  adapt(noise_step, probability, kNoiseAcceptance, kLongestTurn);
}

void ExactChain::adapt(double& step, double acceptance, double goal, double longest) const {
  if (learning)
    step = std::clamp(step * std::exp((acceptance - goal) / std::sqrt(3.0 + sweeps_made_)), 1e-4,
                      longest);
}

void ExactChain::move_in_turn(double power) {
  if (jumps_) accepted_jumps += stats_.acceptance_rate = move_theta(power);
  if (jumps_ && tuning_->local_moves) {
    next_theta_ = theta_;
    local_->set_step_size(local_step);
    local_->transition(*surrogate_, as_span(next_theta_), random_);
    adapt(local_step, move_theta(power), kLocalAcceptance, 1.5);
  }
  move_noise(power);
}

NutsStats ExactChain::sweep(double power) {
  stats_ = {.acceptance_rate = 1, .step_size = noise_step};
  if (territory_.switches() > 0) move_switches(power);
  next_theta_ = theta_;
  if (jumps_) jump();
  const bool may_join = jumps_ && tuning_->joint_moves && !learning && current_->depends_on_noise();
  if (may_join && random_.uniform() < kJointShare) {
    move_jointly(power);
  } else {
    move_in_turn(power);
  }
  for (const Shoulder& shoulder : tuning_->shoulders) move_along(shoulder, power);
  ++sweeps_made_;
  steps_taken += stats_.n_steps;
  stats_.lp = log_weight_ - (current_->depends_on_noise() ? 0.5 * noise_.squaredNorm() : 0);
  stats_.energy = 0.5 * momentum_.squaredNorm() - stats_.lp;
  return stats_;
}

}  // namespace filbert
