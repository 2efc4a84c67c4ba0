#include "filbert/tree_model.h"

#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "support/parallel.h"
#include "tree/overdispersion.h"
#include "tree/posterior.h"
#include "tree/problem.h"
#include "tree/search.h"
#include "tree/variational.h"

namespace filbert {
namespace {

void check_tree_options(const TreeOptions& options) {
  if (options.restarts.value_or(0) < 0) throw InputError("restarts must be at least 0.");
  if (options.draws.value_or(1) < 1) throw InputError("draws must be at least 1.");
  if (options.max_iter < 1) throw InputError("max_iter must be at least 1.");
  if (!(options.tol >= 0)) throw InputError("tol must be at least 0.");
}

// An ascent holds about this many matrices for each node at its peak.
void require_workspace(const tree::Problem& problem, int ascents) {
  constexpr double kMatrices = 10;
  const int size = problem.shape.columns() + 1;
  require_memory(kMatrices * ascents * problem.tree.size() * size * tree::padded(size) * 8,
                 "The workspace for a tree with this many nodes and columns");
}

}  // namespace

TreeModel::TreeModel(OutcomeTree tree, TreeData data)
    : problem_(std::make_shared<tree::Problem>(std::move(tree), std::move(data))) {}

TreeFit TreeModel::fit(const TreeOptions& options) const {
  check_tree_options(options);
  Progress progress(options.run.progress);
  const tree::Job job{options.run.seed, resolve_threads(options.run.threads), progress};
  require_workspace(*problem_, 1 + std::min(job.threads, tree::restart_count(*problem_, options)));
  TreeFit fit;
  fit.findings = problem_->rows.findings();
  tree::search(*problem_, options, job, fit);
  tree::Centre centre = tree::average_groupings(*problem_, options, job, fit);
  if (auto found = tree::find_overdispersion(*problem_, centre.at, job)) {
    fit.findings.push_back(*found);
  }
  tree::estimate_groups(*problem_, std::move(centre), job, fit);
  return fit;
}

TreeUpdate TreeModel::update(const TreeState& state, bool update_hyper,
                             const RunOptions& run) const {
  Progress progress(run.progress);
  require_workspace(*problem_, 1);
  return tree::update_state(*problem_, state, update_hyper,
                            {run.seed, resolve_threads(run.threads), progress});
}

const std::vector<int>& TreeModel::outcome() const { return problem_->rows.outcome(); }

const std::vector<int>& TreeModel::controls() const { return problem_->rows.controls(); }

const std::vector<int>& TreeModel::cases() const { return problem_->rows.cases(); }

std::vector<double> TreeModel::counts() const {
  std::vector<double> values;
  if (!problem_->rows.has_counts()) return values;
  values.reserve(problem_->rows.size() + outcome().size());
  problem_->rows.for_each_set([&](const tree::Tile& tile, int lane) {
    for (int member = 0; member <= tile.others; ++member)
      values.push_back(tile.counts(member, lane));
  });
  return values;
}

const std::vector<std::int64_t>& TreeModel::set_counts() const { return problem_->set_counts; }

const std::vector<std::string>& TreeModel::names() const { return problem_->rows.names(); }

const std::vector<double>& TreeModel::centre() const { return problem_->rows.centre(); }

const std::vector<double>& TreeModel::scale() const { return problem_->rows.scale(); }

std::vector<double> TreeModel::differences() const {
  std::vector<double> values(problem_->rows.size() * problem_->shape.columns());
  problem_->rows.for_each_row([&](std::int64_t row, int, const tree::Block& column) {
    for (int k = 0; k < column.rows; ++k) values[row * column.rows + k] = column(k, 0);
  });
  return values;
}

}  // namespace filbert
