#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "filbert/tree_model.h"
#include "tree/block.h"
#include "tree/intercept.h"

namespace filbert::tree {

// A coefficient vector holds the exposures' effects and then the covariates'.
struct Shape {
  int exposures = 0;
  int covariates = 0;

  int columns() const { return exposures + covariates; }
};

// Matched sets of one node and one size, side by side, so that a vector instruction takes several.
struct Tile {
  static constexpr int kMostSets = 128;

  int node = 0;
  int controls = 0;
  int sets = 0;
  Block values;  // a row for each control and column, a column for each set; padded with zeros

  // The case-minus-control differences of one control of each set.
  Block control(int j) const {
    const int columns = values.rows / controls;
    return values.band(j * columns, columns);
  }
};

// The one copy of the data, in the user's units and in tiles that are sorted by node. Unmatched
// rows that are standardised have an intercept, and are centred.
class Rows {
 public:
  Rows(TreeData data, int nodes);
  Rows(const Rows&) = delete;  // the tiles point into its storage
  Rows& operator=(const Rows&) = delete;

  Shape shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  const std::vector<int>& outcome() const { return outcome_; }
  const std::vector<int>& controls() const { return controls_; }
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

  // Calls visit(row, node, values) for each row in the order given, with a view of one column.
  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    std::vector<std::vector<Run>> rest = runs_;
    std::int64_t row = 0;
    for (std::size_t set = 0; set < outcome_.size(); ++set) {
      Run& run = *std::ranges::find(rest[outcome_[set]], controls_of(set), &Run::controls);
      const Tile& tile = tiles_[run.first_tile + run.placed / Tile::kMostSets];
      const int lane = run.placed++ % Tile::kMostSets;
      for (int j = 0; j < tile.controls; ++j) {
        visit(row++, tile.node, tile.values.part(j * shape_.columns(), lane, shape_.columns(), 1));
      }
    }
  }

 private:
  // The sets of one node and one size, which fill consecutive tiles.
  struct Run {
    int controls = 0;
    int sets = 0;
    std::size_t first_tile = 0;
    int placed = 0;
  };

  int controls_of(std::size_t set) const { return controls_.empty() ? 1 : controls_[set]; }
  void count_sets();
  void make_tiles();
  std::vector<double> mean_squares(std::span<const TreeColumn> columns) const;
  void subtract_centre(std::span<const std::uint8_t> event);
  void set_scale(std::span<const double> squares, bool standardize);

  Shape shape_;
  std::vector<int> outcome_;
  std::vector<int> controls_;
  std::int64_t size_ = 0;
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
