#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "filbert/model.h"
#include "latent/strata/stratum_rows.h"

namespace filbert {

// Throws InputError unless the model's strata, if it has any, suit the rest of it.
void check_strata(const ModelSpec& spec);

// A response by stratum: the totals that its likelihood is conditioned on.
struct StratumTotals {
  enum class Law : std::uint8_t {
    kCertain,       // the total decides every response, so the stratum holds no information
    kMultinomial,   // counts, or binary rows with one case
    kSeveralCases,  // binary rows with more
  };
  struct Stratum {
    Law law = Law::kCertain;
    double total = 0;
    double weight = 0;
    double constant = 0;  // of its log likelihood
  };

  // Rows without weight are left out. Throws RowError unless the others of a stratum have one.
  StratumTotals(const Family& family, const StratumRows& all, const Observations& observed,
                std::span<const double> weights);

  // Sets the weights of rows that hold no information to 0. Throws InputError if all are such.
  void clear_uninformative(std::span<double> weights) const;
  void clear(Law law, std::span<double> by_row) const;
  [[nodiscard]] int uninformative() const;
  // Throws InputError if one of these columns of X is constant in every
  // stratum that holds information.
  void require_variation(const ModelSpec& spec, std::span<const int> columns) const;

  bool binary;
  StratumRows rows;
  std::vector<Stratum> strata;
  // In the order of `rows.members`.
  std::vector<double> responses;
  std::vector<double> trials;
};

}  // namespace filbert
