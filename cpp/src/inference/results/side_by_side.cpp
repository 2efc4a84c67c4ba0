#include "filbert/side_by_side.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "filbert/errors.h"
#include "inference/results/weighted_values.h"
#include "latent/problem.h"
#include "support/text.h"

namespace filbert {
namespace {

// Where the entries of a piece's vector go in the whole one.
struct Placing {
  explicit Placing(std::size_t size) : size(size) {}

  std::size_t size;  // of the whole
  std::vector<std::size_t> places;

  // Copies `count` vectors that follow each other.
  template <typename T>
  void copy(const std::vector<T>& from, std::vector<T>& to, std::size_t count = 1) const {
    if (from.empty()) return;
    if (from.size() != count * places.size()) throw InputError("A fit is not of its model.");
    to.resize(count * size);
    for (std::size_t k = 0; k < from.size(); ++k)
      to[k / places.size() * size + places[k % places.size()]] = from[k];
  }

  // For arrays whose last axis is that of `inner`.
  [[nodiscard]] Placing times(const Placing& inner) const {
    Placing both(size * inner.size);
    for (const std::size_t outer : places) {
      for (const std::size_t place : inner.places)
        both.places.push_back(outer * inner.size + place);
    }
    return both;
  }
};

Placing by_name(const std::vector<std::string>& own, const std::vector<std::string>& whole) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t k = 0; k < whole.size(); ++k) places[whole[k]] = k;
  Placing placing(whole.size());
  for (const std::string& name : own) {
    if (!places.contains(name)) throw InputError(text("The whole model has no '", name, "'."));
    placing.places.push_back(places[name]);
  }
  return placing;
}

Placing by_term(const Design& piece, const Design& whole, int TermOffsets::* offset) {
  const auto names = [](const Design& design) {
    std::vector<std::string> found;
    for (const ModelTerm& term : design.spec().terms) found.push_back(term.name);
    return found;
  };
  const std::vector<TermOffsets>& offsets = whole.structure().offsets;
  Placing placing(offsets.back().*offset);
  for (const std::size_t term : by_name(names(piece), names(whole)).places) {
    for (int k = offsets[term].*offset; k < offsets[term + 1].*offset; ++k)
      placing.places.push_back(k);
  }
  return placing;
}

struct Placings {
  Placings(const Model& piece, const Model& whole)
      : coefficients(
            by_name(piece.design().coefficient_names(), whole.design().coefficient_names())),
        parameters(by_name(piece.design().parameter_names(), whole.design().parameter_names())),
        free(by_name(piece.hyper_names(), whole.hyper_names())),
        latent(by_term(piece.design(), whole.design(), &TermOffsets::latent)) {}

  Placing coefficients;
  Placing parameters;
  Placing free;
  Placing latent;
};

void add_draws(const Draws& own, const Placings& to, Draws& all) {
  if (all.chains == 0) {
    all.chains = own.chains;
    all.count = own.count;
    all.thinning = own.thinning;
  }
  if (all.chains != own.chains || all.count != own.count || all.thinning != own.thinning)
    throw InputError("Draws go together only if their chains, count and thinning agree.");
  const std::size_t chains = own.chains;
  to.coefficients.copy(own.coefficients, all.coefficients, chains * own.count);
  to.parameters.copy(own.parameters, all.parameters, chains * own.count);
  to.latent.copy(own.latent, all.latent, chains * own.kept());
}

void add_directions(const std::vector<double>& own, const Placing& to, std::vector<double>& all) {
  std::vector<double> placed;
  if (!own.empty()) to.copy(own, placed, own.size() / to.places.size());
  all.insert(all.end(), placed.begin(), placed.end());
}

// A step of the whole is one of every piece, and is as doubtful as the worst of them.
void add_stats(const std::vector<NutsStats>& own, std::vector<NutsStats>& all) {
  if (all.empty()) {
    all = own;
    return;
  }
  for (std::size_t k = 0; k < own.size(); ++k) {
    all[k].lp += own[k].lp;
    all[k].energy += own[k].energy;
    all[k].n_steps += own[k].n_steps;
    all[k].acceptance_rate = std::min(all[k].acceptance_rate, own[k].acceptance_rate);
    all[k].step_size = std::min(all[k].step_size, own[k].step_size);
    all[k].tree_depth = std::max(all[k].tree_depth, own[k].tree_depth);
    all[k].diverging |= own[k].diverging;
    all[k].reached_max_treedepth |= own[k].reached_max_treedepth;
  }
}

// Only marginals are read from these mixtures, so the components may be paired in any way that
// keeps their weights. Pairing them in order needs the fewest.
void add_mixture(const EffectMarginals& own, const Placing& to, EffectMarginals& all) {
  if (own.weights.empty()) return;
  if (all.weights.empty()) {
    const std::vector<double> zeros(to.size);
    all = {{1}, zeros, zeros, zeros};
  }
  EffectMarginals paired;
  std::vector<double> left = all.weights;
  std::vector<double> right = own.weights;
  for (std::size_t a = 0, b = 0; a < left.size() && b < right.size();) {
    const double weight = paired.weights.emplace_back(std::min(left[a], right[b]));
    for (const auto moment :
         {&EffectMarginals::mean, &EffectMarginals::sd, &EffectMarginals::skewness}) {
      std::vector<double>& values = paired.*moment;
      const auto so_far = std::span(all.*moment).subspan(a * to.size, to.size);
      values.insert(values.end(), so_far.begin(), so_far.end());
      for (std::size_t k = 0; k < to.places.size(); ++k)
        values[values.size() - to.size + to.places[k]] = (own.*moment).at(b * to.places.size() + k);
    }
    left[a] -= weight;
    right[b] -= weight;
    a += left[a] <= 0 ? 1 : 0;
    b += right[b] <= 0 ? 1 : 0;
  }
  all = std::move(paired);
}

// The modes listed are the first of every piece, and each way to change one piece's.
void add_search(const SearchReport& own, const Placing& to, SearchReport& all) {
  if (all.heights.empty()) {
    all.heights = {0};
    all.masses = {1};
    all.places.resize(to.size);
  }
  const int known = static_cast<int>(all.heights.size());
  const SearchReport before = all;
  for (int mode = 0; mode + 1 < known + std::ssize(own.heights) && !own.heights.empty(); ++mode) {
    const std::size_t a = mode < known ? mode : 0;
    const std::size_t b = mode < known ? 0 : mode - known + 1;
    if (mode == 0) all.heights = all.masses = all.places = {};
    all.heights.push_back(before.heights[a] + own.heights[b]);
    all.masses.push_back(before.masses[a] * own.masses[b]);
    const auto place = std::span(before.places).subspan(a * to.size, to.size);
    all.places.insert(all.places.end(), place.begin(), place.end());
    for (std::size_t k = 0; k < to.places.size(); ++k)
      all.places[mode * to.size + to.places[k]] = own.places.at(b * to.places.size() + k);
  }
  for (std::size_t start = 0; start < own.starts.size(); ++start) {
    const int mode = own.start_modes.at(start);
    all.starts.push_back(own.starts[start]);
    all.start_modes.push_back(mode > 0 ? known + mode - 1 : mode);
    all.start_evaluations.push_back(own.start_evaluations.at(start));
  }
  all.choices.insert(all.choices.end(), own.choices.begin(), own.choices.end());
}

void add_spreads(const Fit& own, const Placings& to, Fit& all) {
  const Placing coefficients = to.coefficients.times(to.coefficients);
  const Placing free = to.free.times(to.free);
  coefficients.copy(own.covariance, all.covariance);
  free.copy(own.pilot.covariance, all.pilot.covariance);
  free.copy(own.pilot.inverse_metric, all.pilot.inverse_metric);
  const SmallSample& small = own.small_sample;
  coefficients.copy(small.covariance, all.small_sample.covariance);
  coefficients.copy(small.inflation, all.small_sample.inflation);
  free.copy(small.theta_covariance, all.small_sample.theta_covariance);
  to.free.copy(small.step, all.small_sample.step);
  if (own.method != Method::kMl) return;
  all.small_sample.covariance_slopes.resize(to.free.size * coefficients.size);
  to.free.times(coefficients).copy(small.covariance_slopes, all.small_sample.covariance_slopes);
}

}  // namespace

Fit side_by_side(const Model& whole, const std::vector<Model>& pieces,
                 const std::vector<const Fit*>& fits) {
  Fit all;
  all.method = fits.at(0)->method;
  all.reml = fits[0]->reml;
  all.exact = true;
  all.names = whole.design().coefficient_names();
  for (std::string& name : whole.hyper_names()) all.names.push_back(std::move(name));
  all.log_evidence = all.log_evidence_error = all.log_likelihood = all.aic = 0;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const Fit& own = *fits.at(k);
    const Placings to(pieces[k], whole);
    const Placing rows = by_name(own.names, all.names);
    all.exact &= own.exact;
    rows.copy(own.summary, all.summary);
    all.findings.insert(all.findings.end(), own.findings.begin(), own.findings.end());
    to.free.copy(own.pilot.mode, all.pilot.mode);
    all.pilot.evaluations += own.pilot.evaluations;
    add_spreads(own, to, all);
    add_search(own.search, rows, all.search);

    all.log_evidence += own.log_evidence;
    all.log_evidence_error = std::hypot(all.log_evidence_error, own.log_evidence_error);
    all.log_likelihood += own.log_likelihood;
    all.aic += own.aic;

    add_draws(own.draws, to, all.draws);
    add_stats(own.stats, all.stats);
    add_mixture(own.effect_marginals,
                by_term(pieces[k].design(), whole.design(), &TermOffsets::effects),
                all.effect_marginals);
    to.coefficients.copy(own.approximation.coefficients, all.approximation.coefficients);
    to.parameters.copy(own.approximation.parameters, all.approximation.parameters);
    to.latent.copy(own.approximation.latent, all.approximation.latent);
    add_mixture(own.approximation.coefficient_marginals, to.coefficients,
                all.approximation.coefficient_marginals);
    to.free.copy(own.approximation.quantiles, all.approximation.quantiles, kTabulatedScores);
    add_directions(own.approximation.undetermined, to.coefficients, all.approximation.undetermined);
    all.peak.lacks_intervals |= own.peak.lacks_intervals;
  }
  const double estimated = all.aic / 2 + all.log_likelihood;
  all.bic = estimated * std::log(whole.problem().observed.total_weight) - 2 * all.log_likelihood;
  return all;
}

Draws side_by_side(const Model& whole, const std::vector<Model>& pieces,
                   const std::vector<const Draws*>& draws) {
  Draws all;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const Placings to(pieces[k], whole);
    add_draws(*draws.at(k), to, all);
    add_directions(draws[k]->undetermined, to.coefficients, all.undetermined);
  }
  return all;
}

}  // namespace filbert
