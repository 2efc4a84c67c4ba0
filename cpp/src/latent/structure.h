#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/model.h"
#include "latent/fixed_rows.h"
#include "latent/latent_rows.h"
#include "latent/row_layout.h"
#include "latent/row_products.h"
#include "latent/strata/stratum_means.h"
#include "sparse/conditional_gaussian.h"
#include "support/dense.h"

// The engine's unknown is x = (u, gamma): every term's latent vector in turn, and then the working
// coefficients. The linear predictors are eta = offset + A x, with A = [Z, X T]. Z and X have the
// rows of the shared terms under their own, and RowMap adds those in.

namespace filbert {

// Where one term starts in the arrays that hold all terms.
struct TermOffsets {
  int latent = 0;
  int values = 0;  // of the prior's pattern
  int effects = 0;
  int parameters = 0;
};

struct Design::Structure {
  explicit Structure(ModelSpec given);

  [[nodiscard]] int rows() const { return spec.fixed.rows; }
  [[nodiscard]] int latent_size() const { return offsets.back().latent; }
  [[nodiscard]] int size() const { return latent_size() + fixed.size(); }
  [[nodiscard]] int term_count() const { return static_cast<int>(spec.terms.size()); }
  [[nodiscard]] const TermLayout& layout(int term) const { return spec.terms[term].term->layout(); }

  // The term that a parameter belongs to, or term_count() for a family's or a loading.
  [[nodiscard]] int term_of(int parameter) const {
    int term = 0;
    while (term < term_count() && parameter >= offsets[term + 1].parameters) ++term;
    return term;
  }

  // The predictor that a term belongs to, counted over all parts.
  [[nodiscard]] int segment_of_term(int term) const;

  // The coefficients that users see, from the working ones.
  void report_coefficients(std::span<const double> working, std::span<double> result) const;
  // The inverse of `to_coefficients`, for each column. It ignores the rows of fixed coefficients.
  [[nodiscard]] Matrix to_working(const MatrixView& reported) const;
  // x, from u and the reported coefficients.
  [[nodiscard]] Vector joint_vector(std::span<const double> u,
                                    std::span<const double> coefficients) const;
  // The effects from `first`, counted over all terms, given u and the reported coefficients.
  void report_effects(int first, std::span<const double> u, std::span<const double> coefficients,
                      std::span<double> result) const;
  // The user's prior for all coefficients of a part together, and for one, if there is one.
  [[nodiscard]] const Prior* joint_prior(int part) const;
  [[nodiscard]] const Prior* coefficient_prior(int coefficient) const;

  // An order of elimination that is at least as good as this one's, and costs no time.
  [[nodiscard]] Ordering same_ordering() const;

  ModelSpec spec;
  RowLayout row_layout;
  std::vector<LoadedRows> loaded;  // for each shared term
  std::vector<RowProduct> products;
  std::vector<TermOffsets> offsets;  // and one more, of the totals
  std::vector<Parameter> parameters;
  std::vector<std::string> parameter_names;
  std::map<std::string, Prior> parameter_priors;

  std::vector<std::string> coefficient_names;
  std::vector<std::vector<int>> line_coefficients;
  std::vector<std::string> line_notes;  // on lines that two terms claim
  std::vector<int> estimated;  // the coefficients that are not fixed: the columns of `fixed`
  Vector fixed_values;         // of all coefficients; 0 where estimated
  Matrix to_coefficients;      // from the working ones; zero rows where fixed
  FixedRows fixed;
  std::vector<double> offset;  // with the log exposure, and the part of fixed coefficients

  std::vector<Matrix> bar_bases;  // for each term; empty where it works in the user's (bar_basis.h)
  SparseMatrix prior_pattern;     // of Q, block by block
  std::vector<int> prior_slots;   // its entries' places in H's pattern
  std::optional<GaussianStructure> gaussian;
  LatentRows latent;                          // Z
  LatentRows effects;                         // from u to all terms' effects, without their lines
  SparseMatrix lines;                         // from the coefficients to all terms' effects
  std::optional<StratumMeans> stratum_means;  // with strata, in which `fixed` is centred

 private:
  [[nodiscard]] const Prior* prior_of_all(const std::string& name) const;
  void declare_parameters();
  void declare_loadings();
  [[nodiscard]] std::vector<int> design_boundaries() const;
  void build_coefficients();
  void sort_priors();
  void build_latent();
};

// Throws InputError unless the parts of a specification agree with each other.
void check_spec(const ModelSpec& spec);

}  // namespace filbert
