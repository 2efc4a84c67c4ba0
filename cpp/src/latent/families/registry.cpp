#include "latent/families/registry.h"

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "filbert/censoring.h"
#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

struct FamilyEntry {
  std::string_view name;
  std::string_view link;
  FamilyPointer (*make)() = nullptr;
  FamilyPointer (*make_with_levels)(Levels) = nullptr;
};

// A family's links are adjacent, with the usual one first.
constexpr auto kFamilies = std::to_array<FamilyEntry>({
    {"gaussian", "identity", gaussian_family},
    {"lognormal", "identity", lognormal_family},
    {"student_t", "identity", student_t_family},
    {"binomial", "logit", logit_binomial_family},
    {"binomial", "probit", probit_binomial_family},
    {"binomial", "cloglog", cloglog_binomial_family},
    {"beta_binomial", "logit", beta_binomial_family},
    {"beta", "logit", beta_family},
    {"poisson", "log", poisson_family},
    {"negative_binomial", "log", negative_binomial_family},
    {"negative_binomial_1", "log", negative_binomial_1_family},
    {"gamma", "log", gamma_family},
    {"weibull", "log", weibull_family},
    {"loglogistic", "log", loglogistic_family},
    {"cox", "log", [] { return cox_family({}); }},
    {"tweedie", "log", tweedie_family},
    {"zero_inflated_poisson", "log", zero_inflated_poisson_family},
    {"zero_inflated_negative_binomial", "log", zero_inflated_negative_binomial_family},
    {"hurdle_poisson", "log", [] { return hurdle("poisson", zero_truncated(poisson_family())); }},
    {"hurdle_negative_binomial", "log",
     [] { return hurdle("negative_binomial", zero_truncated(negative_binomial_family())); }},
    {"hurdle_gamma", "log", [] { return hurdle("gamma", gamma_family()); }},
    {"hurdle_lognormal", "identity", [] { return hurdle("lognormal", lognormal_family()); }},
    {"ordinal", "logit", nullptr, logit_ordinal_family},
    {"ordinal", "probit", nullptr, probit_ordinal_family},
    {"ordinal", "cloglog", nullptr, cloglog_ordinal_family},
    {"categorical", "logit", nullptr, categorical_family},
});

FamilyPointer make_entry(const FamilyEntry& entry, Levels levels) {
  if (entry.make == nullptr) return entry.make_with_levels(std::move(levels));
  if (!levels.empty()) throw InputError(text("The family '", entry.name, "' has no levels."));
  return entry.make();
}

}  // namespace

FamilyPointer make_family(std::string_view name, std::string_view link,
                          std::vector<std::string> levels) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> links;
  for (const FamilyEntry& entry : kFamilies) {
    if (names.empty() || names.back() != entry.name) names.push_back(entry.name);
    if (entry.name != name) continue;
    if (link.empty() || link == entry.link) return make_entry(entry, std::move(levels));
    links.push_back(entry.link);
  }
  if (links.empty()) {
    throw InputError(
        text("There is no family '", name, "'. Choose from: ", listed(names, names.size()), "."));
  }
  throw InputError(
      text("The family '", name, "' has no link '", link, "'. Choose from: ", listed(links), "."));
}

}  // namespace filbert
