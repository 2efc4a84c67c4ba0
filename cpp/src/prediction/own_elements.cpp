#include "prediction/own_elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/latent_prior.h"
#include "prediction/quadrature.h"
#include "support/parallel.h"
#include "support/progress.h"

namespace filbert {
namespace {

// Integrating out some of a row's elements is as valid as integrating out all.
constexpr int kMostOwn = 6;
// A constraint this wide is ignored. Keeping to it would move every other element by a small
// amount, which for a sum to zero the intercept takes up exactly.
constexpr int kWideConstraint = 20;

// One row's own elements: their places in the latent vector, their factors in its eta, and the
// places in Q of their lower triangle (-1 for a zero).
struct OwnBlock {
  int size = 0;
  std::array<int, kMostOwn> elements{};
  std::array<double, kMostOwn> factors{};
  std::array<int, kMostOwn*(kMostOwn + 1) / 2> entries{};
};

// How many rows with a response use each element. A narrow constraint counts as two, as does a
// row of a shared term.
std::vector<int> count_users(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  const SparseMatrix& map = structure.latent.map();
  std::vector<int> users(map.columns);
  for (int row = 0; row < map.rows; ++row) {
    const bool shared = row >= structure.rows();
    if (!shared && problem.observed.weights[row] == 0) continue;
    for (int at = map.starts[row]; at < map.starts[row + 1]; ++at)
      if (map.values[at] != 0) users[map.indices[at]] += shared ? 2 : 1;
  }
  for (int term = 0; term < structure.term_count(); ++term) {
    const SparseMatrix& constraints = structure.layout(term).constraints;
    for (int k = 0; k < constraints.rows; ++k) {
      if (constraints.starts[k + 1] - constraints.starts[k] >= kWideConstraint) continue;
      for (int at = constraints.starts[k]; at < constraints.starts[k + 1]; ++at) {
        users[structure.offsets[term].latent + constraints.indices[at]] += 2;
      }
    }
  }
  return users;
}

OwnBlock own_block(const Design::Structure& structure, std::span<const int> users, int row) {
  const SparseMatrix& map = structure.latent.map();
  OwnBlock block;
  auto* entry = block.entries.data();
  for (int at = map.starts[row]; at < map.starts[row + 1] && block.size < kMostOwn; ++at) {
    const int element = map.indices[at];
    if (users[element] != 1 || map.values[at] == 0) continue;
    block.elements[block.size] = element;
    block.factors[block.size++] = map.values[at];
    for (int k = 0; k < block.size; ++k)
      *entry++ = structure.prior_pattern.find(element, block.elements[k]);
  }
  return block;
}

// With a the factors, B the block of Q and g = Q (u - mu), the rest of u gives eta the variance
// a'B^-1 a and moves its mean by -a'B^-1 g. Elements are eliminated from the last to the first.
Cavity cavity_of(OwnBlock block, std::span<const double> precision, std::span<const double> pull) {
  std::array<double, kMostOwn*(kMostOwn + 1) / 2> packed;
  std::array<double, kMostOwn> g;
  const auto b = [&](int i, int j) -> double& { return packed[i * (i + 1) / 2 + j]; };
  for (int k = 0; k < block.size * (block.size + 1) / 2; ++k)
    packed[k] = block.entries[k] < 0 ? 0 : precision[block.entries[k]];
  for (int k = 0; k < block.size; ++k) g[k] = pull[block.elements[k]];
  auto& a = block.factors;
  Cavity cavity{0, std::numeric_limits<double>::min(), 0};
  for (int k = block.size - 1; k >= 0 && b(k, k) > 0; --k) {
    const double inverse = 1 / b(k, k);
    cavity.mean -= a[k] * g[k] * inverse;
    cavity.variance += a[k] * a[k] * inverse;
    for (int i = 0; i < k; ++i) {
      const double ratio = b(k, i) * inverse;
      a[i] -= ratio * a[k];
      g[i] -= ratio * g[k];
      for (int j = 0; j <= i; ++j) b(i, j) -= ratio * b(k, j);
    }
  }
  return cavity;
}

// Observations of one factor, as many as Slices takes, with their own elements in one predictor.
struct OwnRun {
  int factor;
  int predictor;
  std::vector<int> observations = {};  // NOLINT(readability-redundant-member-init)
  std::vector<OwnBlock> blocks = {};   // NOLINT(readability-redundant-member-init)
};

// An observation is integrated along the first of a factor's predictors in which it has elements.
std::vector<OwnRun> own_runs(const Problem& problem, int part) {
  const std::vector<int> users = count_users(problem);
  std::vector<OwnRun> runs;
  for (const int factor : problem.layout.factors_of_part(part)) {
    const FactorRows& rows = problem.layout.factors[factor];
    std::vector<bool> taken(rows.count);
    for (int k = 0; k < rows.traits().predictors; ++k) {
      for (int i = 0, listed = 0; i < rows.count; ++i) {
        const int row = rows.first_row + k * rows.count + i;
        if (taken[i] || problem.observed.weights[row] != 1) continue;
        const OwnBlock block = own_block(problem.structure, users, row);
        if (block.size == 0) continue;
        if (listed++ % kFamilyBlock == 0) runs.push_back({factor, k});
        runs.back().observations.push_back(i);
        runs.back().blocks.push_back(block);
        taken[i] = true;
      }
    }
  }
  return runs;
}

// Integrates every run at one draw. One for each worker.
class OwnIntegrator {
 public:
  OwnIntegrator(const Problem& problem, const DrawSet& draws, std::span<const OwnRun> runs)
      : problem_(problem), draws_(draws), runs_(runs), prior_(problem) {
    for (const OwnRun& run : runs) {
      Slices& slices = slices_.emplace_back(problem, run.factor, run.observations);
      std::ranges::fill(slices.direction()[run.predictor], 1.0);
    }
  }

  // Calls add(observation, gain).
  template <typename Add>
  void integrate(int draw, const Add& add) {
    if (!prior_.move_to(draws_.theta(problem_.hyper, draw))) {
      throw FitError("A term has no proper prior at a draw of the hyperparameters.");
    }
    const Vector x =
        problem_.structure.joint_vector(draws_.latent(draw), draws_.coefficients(draw));
    prior_.energy(x, pull_);
    eta_ = problem_.structure.offset;
    prior_.row_map().add_product(as_span(x), eta_, 1);
    for (std::size_t k = 0; const OwnRun& run : runs_) {
      Slices& slices = slices_[k++];
      slices.start_at(eta_);
      cavities_.clear();
      for (const OwnBlock& block : run.blocks)
        cavities_.push_back(cavity_of(block, prior_.values(), as_span(pull_)));
      gains_.assign(slices.size(), 0);
      add_log_gain_of_integral(slices, draws_.family_parameters(draw), cavities_,
                               run.predictor == 0 && slices.traits().has_units, gains_);
      for (std::size_t i = 0; i < gains_.size(); ++i) add(run.observations[i], gains_[i]);
    }
  }

 private:
  const Problem& problem_;
  const DrawSet& draws_;
  std::span<const OwnRun> runs_;
  std::vector<Slices> slices_;
  LatentPrior prior_;
  std::vector<double> eta_;
  Vector pull_;
  std::vector<Cavity> cavities_;
  std::vector<double> gains_;
};

}  // namespace

IntegratedRows integrate_own_elements(const Model& model, const DrawSet& draws, int part,
                                      const RunOptions& run) {
  const Problem& problem = model.problem();
  const std::vector<OwnRun> runs = own_runs(problem, part);
  IntegratedRows result;
  std::vector<int> places(model.design().spec().parts[part].rows, -1);
  for (const OwnRun& own : runs) {
    for (const int row : own.observations) places[row] = 0;
  }
  for (int row = 0; row < std::ssize(places); ++row) {
    if (places[row] < 0) continue;
    places[row] = static_cast<int>(result.rows.size());
    result.rows.push_back(row);
  }
  if (runs.empty()) return result;

  const std::size_t count = draws.size();
  require_memory(8.0 * static_cast<double>(result.rows.size() * count), "Cross-validation");
  result.gains.resize(result.rows.size() * count);
  Progress progress(run.progress);
  progress.begin("draws", draws.size());
  const auto make_worker = [&] { return OwnIntegrator(problem, draws, runs); };
  draws.for_each(
      progress, resolve_threads(run.threads), make_worker, [&](OwnIntegrator& worker, int draw) {
        worker.integrate(
            draw, [&](int row, double gain) { result.gains[places[row] * count + draw] += gain; });
        progress.advance();
      });
  return result;
}

}  // namespace filbert
