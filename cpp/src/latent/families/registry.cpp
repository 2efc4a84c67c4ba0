#include "latent/families/registry.h"

#include <array>
#include <string_view>
#include <vector>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

struct FamilyEntry {
  std::string_view name;
  std::string_view link;
  FamilyPointer (*make)();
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
    {"gamma", "log", gamma_family},
    {"tweedie", "log", tweedie_family},
    {"zero_inflated_poisson", "log", zero_inflated_poisson_family},
    {"zero_inflated_negative_binomial", "log", zero_inflated_negative_binomial_family},
});

}  // namespace

FamilyPointer make_family(std::string_view name, std::string_view link) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> links;
  for (const FamilyEntry& entry : kFamilies) {
    if (names.empty() || names.back() != entry.name) names.push_back(entry.name);
    if (entry.name != name) continue;
    if (link.empty() || link == entry.link) return entry.make();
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
