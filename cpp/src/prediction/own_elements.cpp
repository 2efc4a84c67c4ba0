#include "prediction/own_elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/latent_prior.h"
#include "prediction/quadrature.h"
#include "prediction/sources.h"
#include "sparse/operations.h"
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

// How many rows with a response use each element. A narrow constraint counts as two.
std::vector<int> count_users(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  const SparseMatrix& map = structure.latent.map();
  std::vector<int> users(map.columns);
  for (int row = 0; row < map.rows; ++row) {
    if (problem.observed.weights[row] == 0) continue;
    for (int at = map.starts[row]; at < map.starts[row + 1]; ++at)
      users[map.indices[at]] += map.values[at] != 0 ? 1 : 0;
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
Cavity cavity_of(OwnBlock block, std::span<const double> precision, std::span<const double> pull,
                 double eta) {
  std::array<double, kMostOwn*(kMostOwn + 1) / 2> packed;
  std::array<double, kMostOwn> g;
  const auto b = [&](int i, int j) -> double& { return packed[i * (i + 1) / 2 + j]; };
  for (int k = 0; k < block.size * (block.size + 1) / 2; ++k)
    packed[k] = block.entries[k] < 0 ? 0 : precision[block.entries[k]];
  for (int k = 0; k < block.size; ++k) g[k] = pull[block.elements[k]];
  auto& a = block.factors;
  Cavity cavity{eta, std::numeric_limits<double>::min(), eta};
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

// Integrates every row at one draw. One for each worker.
class OwnIntegrator {
 public:
  OwnIntegrator(const Problem& problem, const DrawSet& draws, std::span<const EtaSource> sources)
      : problem_(problem),
        draws_(draws),
        sources_(sources),
        prior_(problem),
        offset_(problem.structure.spec.offset) {
    for (const EtaSource& source : sources) values_.emplace_back(draws, source, 0);
    const auto& exposure = problem.structure.spec.exposure;
    offset_.resize(problem.structure.rows());
    for (std::size_t row = 0; row < exposure.size(); ++row) offset_[row] += std::log(exposure[row]);
  }

  std::span<const double> integrate(int draw, std::span<const int> rows,
                                    std::span<const OwnBlock> blocks) {
    if (!prior_.move_to(draws_.theta(problem_.hyper, draw))) {
      throw FitError("A term has no proper prior at a draw of the hyperparameters.");
    }
    x_ = prior_.mean();
    std::ranges::copy(draws_.latent(draw), x_.data());
    prior_.energy(x_, pull_);
    eta_ = offset_;
    for (std::size_t k = 0; k < sources_.size(); ++k)
      add_product(*sources_[k].matrix, values_[k].at(draw), eta_);
    cavities_.clear();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      cavities_.push_back(cavity_of(blocks[k], prior_.values(), as_span(pull_), eta_[rows[k]]));
    }
    result_.resize(rows.size());
    integrate_rows(problem_, draws_.family_parameters(draw), rows, cavities_, result_);
    return result_;
  }

 private:
  const Problem& problem_;
  const DrawSet& draws_;
  std::span<const EtaSource> sources_;
  std::vector<SourceValues> values_;
  LatentPrior prior_;
  std::vector<double> offset_;
  std::vector<double> eta_;
  Vector x_;
  Vector pull_;
  std::vector<Cavity> cavities_;
  std::vector<double> result_;
};

}  // namespace

IntegratedRows integrate_own_elements(const Model& model, const DrawSet& draws,
                                      const RunOptions& run) {
  const Problem& problem = model.problem();
  const std::vector<int> users = count_users(problem);
  IntegratedRows result;
  std::vector<OwnBlock> blocks;
  for (int row = 0; row < problem.structure.rows(); ++row) {
    if (problem.observed.weights[row] != 1) continue;
    const OwnBlock block = own_block(problem.structure, users, row);
    if (block.size == 0) continue;
    result.rows.push_back(row);
    blocks.push_back(block);
  }
  if (blocks.empty()) return result;

  const std::size_t count = draws.size();
  require_memory(8.0 * static_cast<double>(blocks.size() * count), "Cross-validation");
  result.log_likelihood.resize(blocks.size() * count);
  const std::vector<EtaSource> sources = eta_sources(model.design(), fitted_rows(model));
  Progress progress(run.progress);
  progress.begin("draws", draws.size());
  const auto make_worker = [&] { return OwnIntegrator(problem, draws, sources); };
  draws.for_each(progress, resolve_threads(run.threads), make_worker,
                 [&](OwnIntegrator& worker, int draw) {
                   const auto values = worker.integrate(draw, result.rows, blocks);
                   for (std::size_t k = 0; k < values.size(); ++k)
                     result.log_likelihood[k * count + draw] = values[k];
                   progress.advance();
                 });
  return result;
}

}  // namespace filbert
