#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "filbert/tree_model.h"
#include "tree/intercept.h"
#include "tree/tile.h"

namespace filbert::tree {

// The one copy of the data, in the user's units and in tiles that are sorted by node. Unmatched
// rows that are standardised have an intercept, and are centred.
class Rows {
 public:
  Rows(TreeData data, int nodes);
  Rows(const Rows&) = delete;  // the tiles point into its storage
  Rows& operator=(const Rows&) = delete;

  Shape shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  // How often a case is set against a control. It is size() if each set has one case.
  double comparisons() const { return comparisons_; }
  const std::vector<int>& outcome() const { return outcome_; }
  const std::vector<int>& controls() const { return controls_; }
  const std::vector<int>& cases() const { return cases_; }
  bool has_counts() const { return tiles_.front().has_counts(); }
  std::span<const Tile> tiles() const { return tiles_; }
  // By column: what standardising divides it by, and its mean square after that.
  const std::vector<double>& scale() const { return scale_; }
  const std::vector<double>& mean_square() const { return mean_square_; }
  const std::vector<std::string>& names() const { return names_; }
  // By column: what was subtracted from it, in the user's units.
  const std::vector<double>& centre() const { return centre_; }
  // The same for the standardised columns and their coefficients.
  const Centring& centring() const { return centring_; }
  const std::vector<Finding>& findings() const { return findings_; }

  // Calls visit(tile, lane) for each set in the order given.
  template <typename Visit>
  void for_each_set(const Visit& visit) const {
    std::vector<std::vector<Run>> rest = runs_;
    for (std::size_t set = 0; set < outcome_.size(); ++set) {
      Run& run = *std::ranges::find(rest[outcome_[set]], size_of(set), &Run::size);
      const int place = run.placed++;
      visit(tiles_[run.first_tile + place / Tile::kMostSets], place % Tile::kMostSets);
    }
  }

  // Calls visit(row, node, values) for each row in the order given, with a view of one column.
  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    std::int64_t row = 0;
    for_each_set([&](const Tile& tile, int lane) {
      for (int j = 0; j < tile.others; ++j) {
        visit(row++, tile.node, tile.values.part(j * shape_.columns(), lane, shape_.columns(), 1));
      }
    });
  }

 private:
  using SetSize = std::pair<int, int>;  // cases and controls

  // The sets of one node and one size, which fill consecutive tiles.
  struct Run {
    SetSize size;
    int sets = 0;
    std::size_t first_tile = 0;
    int placed = 0;
  };

  SetSize size_of(std::size_t set) const {
    return {cases_.empty() ? 1 : cases_[set], controls_.empty() ? 1 : controls_[set]};
  }
  void count_sets();
  void make_tiles(bool with_counts);
  void copy_counts(std::span<const double> counts);
  std::vector<double> mean_squares(std::span<const TreeColumn> columns) const;
  void subtract_centre(std::span<const std::uint8_t> event);
  void set_scale(std::span<const double> squares, bool standardize);

  Shape shape_;
  std::vector<int> outcome_;
  std::vector<int> controls_;
  std::vector<int> cases_;
  std::int64_t size_ = 0;
  double comparisons_ = 0;
  std::vector<std::vector<Run>> runs_;  // by node
  std::vector<Tile> tiles_;
  std::vector<double> storage_;
  std::vector<std::string> names_;
  std::vector<double> centre_;
  Centring centring_;
  std::vector<double> scale_;
  std::vector<double> mean_square_;
  std::vector<Finding> findings_;
};

}  // namespace filbert::tree
