#include "tree/rows.h"

#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "support/text.h"
#include "tree/column_findings.h"
#include "tree/counts.h"

namespace filbert::tree {
namespace {

// Sums of squares and their inverses must stay far inside the range of a double.
constexpr double kLargestMeanSquare = 1e120;
constexpr int kMostColumns = 1000;

void check_sizes(std::span<const TreeColumn> columns, std::size_t events, std::int64_t rows) {
  const auto count = static_cast<std::size_t>(rows);
  for (const TreeColumn& column : columns) {
    if (column.values.size() > (count - 1) * column.stride) continue;
    throw InputError(text("Column '", column.name, "' has fewer than ", rows, " rows."));
  }
  if (events != 0 && events != count) {
    throw InputError(text("The response has ", events, " rows, but the data have ", rows, "."));
  }
}

// An unmatched row without the event is a pair whose case is all zeros.
double sign_of_row(std::span<const std::uint8_t> event, std::int64_t row) {
  return event.empty() || event[row] != 0 ? 1 : -1;
}

// Says why a column's mean square cannot be used.
[[noreturn]] void refuse_column(const TreeColumn& column, std::int64_t rows) {
  std::vector<std::int64_t> broken;
  bool varies = false;
  for (std::int64_t row = 0; row < rows; ++row) {
    const double value = column.values[row * column.stride];
    if (!std::isfinite(value)) broken.push_back(row);
    varies = varies || value != 0;
  }
  const std::string name = text("Column '", column.name, "'");
  if (!broken.empty()) {
    throw InputError(text(name, " is missing or infinite in rows ", listed(broken),
                          " (counting from 0). Fill those rows in or leave them out."));
  }
  if (varies) throw InputError(text(name, " is too large or too small to square. Rescale it."));
  throw InputError(text(name, " never varies within a matched set (as given to the model, it is ",
                        "all zeros), so the data say nothing about its effect. Leave it out."));
}

}  // namespace

Rows::Rows(TreeData data, int nodes)
    : shape_{static_cast<int>(data.exposures.size()), static_cast<int>(data.covariates.size())},
      outcome_(std::move(data.outcome)),
      controls_(std::move(data.controls)),
      cases_(std::move(data.cases)),
      runs_(nodes) {
  if (shape_.exposures == 0) throw InputError("The model needs at least one exposure.");
  if (shape_.columns() > kMostColumns) {
    throw InputError(text("The model has ", shape_.columns(), " exposures and covariates, but ",
                          kMostColumns, " is the most that a tree model takes."));
  }
  std::vector<TreeColumn> columns = std::move(data.exposures);
  columns.insert(columns.end(), data.covariates.begin(), data.covariates.end());
  count_sets();
  check_sizes(columns, data.event.size(), size_);
  if (!data.counts.empty() && !cases_.empty())
    throw InputError("Give `cases` or `counts`, not both.");
  if (!data.event.empty() && !(data.counts.empty() && cases_.empty())) {
    throw InputError("Unmatched rows have an `event`, so they take no `cases` or `counts`.");
  }
  if (!data.counts.empty()) check_counts(data.counts, size_ + std::ssize(outcome_));
  if (data.standardize && !data.event.empty()) {
    Intercept intercept = find_intercept(columns, shape_.exposures, size_);
    if (intercept.is_missing) {
      columns.push_back(column_of_ones());
      ++shape_.covariates;
    }
    centring_ = std::move(intercept.centring);
    findings_ = std::move(intercept.findings);
  }
  for (const TreeColumn& column : columns) names_.push_back(column.name);
  make_tiles(!data.counts.empty());
  if (!data.counts.empty()) copy_counts(data.counts);
  for (const Tile& tile : tiles_) comparisons_ += tile.all_cases() * tile.controls();
  for_each_row([&](std::int64_t row, int, const Block& values) {
    const double sign = sign_of_row(data.event, row);
    for (int k = 0; k < values.rows; ++k) {
      values(k, 0) = sign * columns[k].values[row * columns[k].stride];
    }
  });

  std::vector<double> squares = mean_squares(columns);
  for (int k = 0; k < shape_.columns(); ++k) {
    if (auto found = inspect_column(*this, k, std::sqrt(squares[k]))) findings_.push_back(*found);
  }
  centre_ = centring_.centre;
  centre_.resize(columns.size());
  if (!centring_.centre.empty()) {
    subtract_centre(data.event);
    squares = mean_squares(columns);
  }
  set_scale(squares, data.standardize);
  for (const Tile& tile : tiles_) {
    if (tile.scatter.rows > 0) find_scatter(tile);
  }
}

void Rows::count_sets() {
  if (outcome_.empty()) throw InputError("The data have no rows.");
  if (outcome_.size() > std::numeric_limits<int>::max()) {
    throw InputError("The data have more than 2,147,483,647 matched sets.");
  }
  if (!controls_.empty() && controls_.size() != outcome_.size()) {
    throw InputError("`controls` needs one count for each matched set.");
  }
  if (!cases_.empty() && cases_.size() != outcome_.size()) {
    throw InputError("`cases` needs one count for each matched set.");
  }
  for (std::size_t set = 0; set < outcome_.size(); ++set) {
    const int node = outcome_[set];
    const auto [cases, controls] = size_of(set);
    if (node < 0 || node >= std::ssize(runs_) || cases < 1 || controls < 1) {
      throw InputError(
          text("Set ", set, " needs a case, a control, and an outcome that is in the tree."));
    }
    auto run = std::ranges::find(runs_[node], size_of(set), &Run::size);
    if (run == runs_[node].end()) run = runs_[node].insert(run, {.size = size_of(set)});
    ++run->sets;
    size_ += std::int64_t{cases} - 1 + controls;
  }
}

void Rows::make_tiles(bool with_counts) {
  const int d = shape_.columns();
  for (int node = 0; node < std::ssize(runs_); ++node) {
    std::ranges::sort(runs_[node], {}, &Run::size);
    for (Run& run : runs_[node]) {
      run.first_tile = tiles_.size();
      const auto [cases, controls] = run.size;
      const int others = cases - 1 + controls;
      for (int left = run.sets; left > 0; left -= Tile::kMostSets) {
        const int sets = std::min(left, Tile::kMostSets);
        const int width = padded(sets);
        tiles_.push_back({.node = node,
                          .others = others,
                          .cases = cases,
                          .sets = sets,
                          .values = {nullptr, others * d, width, width},
                          .counts = {nullptr, with_counts ? others + 2 : 0, width, width},
                          .scatter = {nullptr, others > 1 ? d : 0, d, padded(d)}});
      }
    }
  }
  const auto for_each_block = [this](const auto& visit) {
    for (Tile& tile : tiles_) {
      for (Block* block : {&tile.values, &tile.counts, &tile.scatter}) {
        visit(*block, static_cast<std::size_t>(block->rows) * block->stride);
      }
    }
  };
  std::size_t total = 0;
  for_each_block([&total](const Block&, std::size_t size) { total += size; });
  require_memory(static_cast<double>(total) * sizeof(double), "The model's copy of the data");
  storage_.resize(total);
  double* next = storage_.data();
  for_each_block(
      [&next](Block& block, std::size_t size) { block.data = std::exchange(next, next + size); });
}

void Rows::copy_counts(std::span<const double> counts) {
  std::size_t set = 0;
  auto next = counts.begin();
  for_each_set([&](const Tile& tile, int lane) {
    for (int member = 0; member <= tile.others; ++member) {
      tile.totals()[lane] += tile.counts(member, lane) = *next++;
    }
    if (tile.totals()[lane] == 0) {
      throw InputError(text("The counts of set ", set, " are all 0, so it holds no information. ",
                            "Leave it out."));
    }
    ++set;
  });
  if (auto found = find_missing_zeros(tiles_)) findings_.push_back(*found);
}

std::vector<double> Rows::mean_squares(std::span<const TreeColumn> columns) const {
  std::vector<double> squares(columns.size());
  for (const Tile& tile : tiles_) {
    for (int k = 0; k < shape_.columns(); ++k) add_squared_differences(tile, k, squares[k]);
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    squares[k] /= comparisons_;
    if (!(squares[k] < kLargestMeanSquare && squares[k] > 1 / kLargestMeanSquare)) {
      refuse_column(columns[k], size_);
    }
  }
  return squares;
}

void Rows::subtract_centre(std::span<const std::uint8_t> event) {
  for_each_row([&](std::int64_t row, int, const Block& values) {
    for (int k = 0; k < values.rows; ++k) {
      const double centre = sign_of_row(event, row) * centre_[k];
      // After one round trip, more of them change no bit, so the rows can rebuild the model.
      values(k, 0) = ((values(k, 0) - centre) + centre) - centre;
    }
  });
}

void Rows::set_scale(std::span<const double> squares, bool standardize) {
  for (const double square : squares) {
    scale_.push_back(standardize ? std::sqrt(square) : 1);
    mean_square_.push_back(standardize ? 1 : square);
  }
  for (std::size_t k = 0; k < centring_.centre.size(); ++k) {
    centring_.centre[k] /= scale_[k];
    centring_.share[k] *= scale_[k];
  }
}

}  // namespace filbert::tree
