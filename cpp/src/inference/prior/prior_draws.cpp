#include "inference/prior/prior_draws.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>
#include <string>

#include "filbert/errors.h"
#include "inference/prior/coefficient_draws.h"
#include "inference/results/levels.h"
#include "inference/results/recorder.h"
#include "latent/latent_prior.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kMostRedraws = 200;
// Redrawing more than this share of theta moves the ends of a 95% interval visibly.
constexpr double kHarmlessShare = 0.005;

void require_own_priors(const Hyperparameters& hyper) {
  std::vector<std::string> names;
  for (const int k : hyper.free()) {
    if (hyper.all()[k].prior.kind == Prior::Kind::kOfTerm)
      names.push_back(text("'", hyper.all()[k].name, "'"));
  }
  if (names.empty()) return;
  throw InputError(text("The prior of ", listed(names),
                        " is known only as a log density, which may be improper, so it cannot be "
                        "drawn from. Give each a prior of its own, or a value."));
}

// Draws theta, and then every term's u given it. One for each worker.
class TermDrawer {
 public:
  TermDrawer(const Problem& problem, const std::deque<GaussianStructure>& structures)
      : problem_(problem), prior_(problem), factored_(structures.size()) {
    for (const GaussianStructure& structure : structures) gaussians_.emplace_back(structure);
  }

  // A fit gives no density to a theta at which a precision cannot be factorised, so that one is
  // drawn again. Returns how many were.
  int draw_theta(Random& random, std::span<double> parameters) {
    for (int redraws = 0; redraws < kMostRedraws; ++redraws) {
      const std::vector<double> theta = problem_.hyper.draw(random);
      if (problem_.hyper.constrain(theta, parameters) && prior_.move_to(theta) && factorize())
        return redraws;
    }
    throw InputError(
        "The prior cannot be drawn from: a term's precision is not positive definite at the "
        "hyperparameters that it gives. Constrain an improper term, or use firmer priors.");
  }

  void draw_latent(Random& random, Vector& x) {
    prior_.multiply(prior_.mean(), x);
    for (int term = 0; ConditionalGaussian& gaussian : gaussians_) {
      noise_.resize(gaussian.noise_size());
      random.fill_normal(noise_);
      const Design::Structure& structure = problem_.structure;
      gaussian.solve_and_draw(noise_, as_span(x).subspan(structure.offsets[term].latent,
                                                         structure.layout(term).size()));
      ++term;
    }
  }

 private:
  bool factorize() {
    const std::vector<TermOffsets>& offsets = problem_.structure.offsets;
    for (std::size_t term = 0; term < gaussians_.size(); ++term) {
      const auto values = prior_.values().subspan(offsets[term].values,
                                                  offsets[term + 1].values - offsets[term].values);
      if (std::ranges::equal(values, factored_[term])) continue;
      factored_[term].clear();
      if (!as_const_vector(values).allFinite() || !gaussians_[term].factorize(values)) return false;
      factored_[term].assign(values.begin(), values.end());
    }
    return true;
  }

  const Problem& problem_;
  LatentPrior prior_;
  std::vector<ConditionalGaussian> gaussians_;
  std::vector<std::vector<double>> factored_;  // the values of each one's factor
  std::vector<double> noise_;
};

// Returns how often theta was drawn again.
int fill_prior_draws(const Problem& problem, const FitOptions& options, Draws& draws) {
  const Design::Structure& structure = problem.structure;
  Progress progress(options.run.progress);
  const Progress::Employment employment(&progress);
  // Without the rows, no term is linked to another, and each factor is far sparser than a fit's.
  std::deque<GaussianStructure> structures;
  for (int term = 0; term < structure.term_count(); ++term) {
    const TermLayout& layout = structure.layout(term);
    structures.emplace_back(layout.pattern, layout.constraints, layout.pins);
  }
  const CoefficientDrawer coefficients(problem);

  const int threads = resolve_threads(options.run.threads);
  std::vector<std::optional<TermDrawer>> drawers(worker_count(draws.count, threads));
  std::vector<int> redraws(draws.count);
  progress.begin("Drawing", draws.count);
  progress.run(draws.count, threads, [&](std::int64_t draw, int worker) {
    std::optional<TermDrawer>& drawer = drawers[worker];
    if (!drawer) drawer.emplace(problem, structures);
    Random random(options.run.seed, draw);
    std::vector<double> parameters(structure.parameters.size());
    redraws[draw] = drawer->draw_theta(random, parameters);
    const Vector working = coefficients.draw(random, progress);
    Vector x = Vector::Zero(structure.size());
    if (!draws.latent.empty() && draw % draws.thinning == 0) drawer->draw_latent(random, x);
    x.tail(working.size()) = working;
    store_draw(structure, 0, static_cast<int>(draw), parameters, x, draws);
    progress.advance();
  });
  return std::reduce(redraws.begin(), redraws.end());
}

}  // namespace

Fit draw_from_prior(const Model& model, const FitOptions& options) {
  const Problem& problem = model.problem();
  require_own_priors(problem.hyper);
  Fit fit;
  fit.method = Method::kPrior;
  fit.exact = true;
  fit.names = problem.structure.coefficient_names;
  for (std::string& name : model.hyper_names()) fit.names.push_back(std::move(name));
  allocate_draws(problem.structure, options, 1, fit.draws);
  if (const int redraws = fill_prior_draws(problem, options, fit.draws); redraws > 0) {
    fit.findings.push_back(
        {text(redraws, " of ", redraws + options.draws,
              " draws of the hyperparameters were too extreme to compute with, and were replaced. "
              "A fit leaves such values out too. Firmer priors avoid them."),
         redraws > kHarmlessShare * options.draws});
  }
  fit.summary = summarise_parameters(model, fit.draws, kDefaultLevel);
  fit.covariance = coefficient_covariance(fit);
  return fit;
}

}  // namespace filbert
