#include "inference/ml/likelihood_model.h"

#include <algorithm>
#include <string>
#include <utility>

#include "filbert/errors.h"
#include "inference/ml/estimates.h"
#include "inference/ml/profile.h"
#include "latent/undetermined.h"
#include "support/text.h"

namespace filbert {
namespace {

Model without_obstacles(const Model& given, std::span<const double> directions) {
  const Problem& problem = given.problem();
  const Design::Structure& structure = problem.structure;
  std::map<std::string, Prior> priors = structure.spec.priors;
  for (const CovarianceBlock& block : CovarianceBlock::all_of(problem)) {
    if (block.size() == 1) continue;
    const auto own = std::span(structure.parameters)
                         .subspan(structure.offsets[block.term()].parameters, block.count());
    for (const std::string& key : Hyperparameters::prior_keys(own)) priors.erase(key);
  }
  const Undetermined undetermined(directions, structure.coefficient_names.size());
  if (undetermined.size() == 0 && priors.size() == structure.spec.priors.size()) return given;
  for (int k = 0; k < undetermined.size(); ++k)
    priors[structure.coefficient_names[undetermined.dropped(k)]] = Prior::fixed(0);

  ModelSpec spec = structure.spec;
  spec.priors = std::move(priors);
  spec.ordering = structure.same_ordering();
  return {Design(std::move(spec)), given.response()};
}

}  // namespace

LikelihoodModel::LikelihoodModel(const Model& given)
    : given_(given),
      undetermined_(undetermined_directions(given.problem())),
      model_(without_obstacles(given, undetermined_)) {}

void LikelihoodModel::change_basis(bool to_given, std::span<double> latents) const {
  const Design::Structure& own = model_.problem().structure;
  for (int term = 0; term < own.term_count(); ++term) {
    const CovarianceMap basis{0, own.bar_bases[term]};
    if (basis.transform.size() == given_.problem().structure.bar_bases[term].size()) continue;
    const Matrix change = to_given ? basis.transform : basis.inverse().transform;
    for (std::size_t start = 0; start < latents.size(); start += own.latent_size()) {
      Eigen::Map<Matrix> levels(&latents[start + own.offsets[term].latent], change.rows(),
                                own.layout(term).size() / change.rows());
      levels = times(change, levels);
    }
  }
}

void LikelihoodModel::restore(Fit& fit) const {
  if (&model_.problem() == &given_.problem()) return;
  change_basis(true, fit.approximation.latent);
  const LikelihoodChart chart(model_.problem(), fit.peak.anchor);
  record_pilot(chart, peak_of(fit, chart, model_.problem()), given_.problem().hyper, fit);

  fit.approximation.undetermined = undetermined_;
  const Undetermined undetermined(undetermined_, given_.design().coefficient_names().size());
  if (undetermined.size() == 0) return;
  std::vector<std::string> names;
  for (int k = 0; k < undetermined.size(); ++k) {
    fit.summary[undetermined.dropped(k)] = {};
    names.push_back(text("'", fit.names[undetermined.dropped(k)], "'"));
  }
  const bool one = names.size() == 1;
  fit.findings.push_back(
      {text(one ? "The column " : "The columns ", listed(names, names.size()), one ? " is" : " are",
            " aliased (zero, or collinear with earlier ones) and ", one ? "was" : "were",
            " dropped."),
       false});
}

void LikelihoodModel::restore(Draws& draws) const {
  change_basis(true, draws.latent);
  draws.undetermined = undetermined_;
}

Vector LikelihoodModel::latent_of(const Fit& fit) const {
  const Design::Structure& structure = model_.problem().structure;
  if (std::ssize(fit.approximation.latent) != structure.latent_size() ||
      fit.approximation.coefficients.size() != structure.coefficient_names.size()) {
    throw InputError("The fit is not of this model.");
  }
  Vector latent = as_const_vector(fit.approximation.latent);
  change_basis(false, as_span(latent));
  return latent;
}

}  // namespace filbert
