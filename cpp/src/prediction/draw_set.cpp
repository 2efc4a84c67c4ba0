#include "prediction/draw_set.h"

#include "filbert/errors.h"
#include "latent/structure.h"
#include "support/text.h"

namespace filbert {
namespace {

bool belong_to(const Design& design, const Draws& draws) {
  if (draws.chains < 1 || draws.count < 1 || draws.thinning < 1) return false;
  const std::size_t chains = draws.chains;
  return draws.coefficients.size() == chains * draws.count * design.coefficient_names().size() &&
         draws.parameters.size() == chains * draws.count * design.parameter_names().size() &&
         draws.latent.size() == chains * draws.kept() * design.structure().latent_size();
}

}  // namespace

DrawSet::DrawSet(const Design& design, const Draws& draws, std::optional<int> per_chain)
    : design_(&design), draws_(&draws) {
  if (!belong_to(design, draws)) {
    throw InputError("These are not joint draws of this model, with their latent vectors.");
  }
  const int kept = draws.kept();
  const int count = per_chain.value_or(kept);
  if (count < 1 || count > kept) {
    throw InputError(text("draws must be between 1 and the ", kept,
                          " that the fit keeps of each chain, not ", count, "."));
  }
  for (int chain = 0; chain < draws.chains; ++chain) {
    for (std::int64_t k = 0; k < count; ++k) {
      kept_.push_back(chain * kept + static_cast<int>(k * kept / count));
    }
  }
}

DrawSet DrawSet::only(int draw) const {
  DrawSet result = *this;
  result.kept_ = {kept_[draw]};
  return result;
}

std::span<const double> DrawSet::unthinned(const std::vector<double>& values, std::size_t width,
                                           int draw) const {
  const std::size_t chain = kept_[draw] / draws_->kept();
  const std::size_t within = kept_[draw] % draws_->kept();
  return std::span(values).subspan((chain * draws_->count + within * draws_->thinning) * width,
                                   width);
}

std::span<const double> DrawSet::coefficients(int draw) const {
  return unthinned(draws_->coefficients, design_->coefficient_names().size(), draw);
}

std::span<const double> DrawSet::parameters(int draw) const {
  return unthinned(draws_->parameters, design_->parameter_names().size(), draw);
}

std::span<const double> DrawSet::latent(int draw) const {
  const std::size_t width = design_->structure().latent_size();
  return std::span(draws_->latent).subspan(kept_[draw] * width, width);
}

std::span<const double> DrawSet::term_parameters(int draw, int term) const {
  const Design::Structure& structure = design_->structure();
  return parameters(draw).subspan(structure.offsets[term].parameters,
                                  structure.layout(term).parameters.size());
}

std::span<const double> DrawSet::term_latent(int draw, int term) const {
  const Design::Structure& structure = design_->structure();
  return latent(draw).subspan(structure.offsets[term].latent, structure.layout(term).size());
}

std::span<const double> DrawSet::family_parameters(int draw) const {
  return parameters(draw).subspan(design_->structure().offsets.back().parameters);
}

std::vector<double> DrawSet::theta(const Hyperparameters& hyper, int draw) const {
  std::vector<double> values;
  for (const int k : hyper.free()) values.push_back(parameters(draw)[k]);
  return hyper.unconstrain(values);
}

}  // namespace filbert
