#pragma once

#include "tree/block.h"

namespace filbert::tree {

// A coefficient vector holds the exposures' effects and then the covariates'.
struct Shape {
  int exposures = 0;
  int covariates = 0;

  int columns() const { return exposures + covariates; }
};

// Matched sets of one node and one size, side by side, so that a vector instruction takes several.
// Its blocks have a column for each set, and are padded with zeros.
struct Tile {
  static constexpr int kMostSets = 128;

  int node = 0;
  int others = 0;  // the members of a set after its first
  int cases = 1;   // how many of the first members are cases, where there are no counts
  int sets = 0;
  Block values;  // a row for each of the others and each column
  Block counts;  // a row for each member, and one for their total; or no rows
  // Columns by columns, in the lower triangle: the scatter of the members about their set's
  // average, which a set of counts adds once for each case. Pairs have no need of it.
  Block scatter;

  bool has_counts() const { return counts.rows > 0; }
  // The first member's values minus those of member j + 1.
  Block other(int j) const {
    const int columns = values.rows / others;
    return values.band(j * columns, columns);
  }
  double* totals() const { return counts.row(others + 1); }

  double cases_in(int set) const { return has_counts() ? totals()[set] : cases; }
  double cases_at(int member, int set) const {
    if (has_counts()) return counts(member, set);
    return member < cases ? 1 : 0;
  }
  // How many controls each case has.
  int controls() const { return others + 1 - cases; }
  double all_cases() const;
};

// Fills in the tile's scatter from its values and counts.
void find_scatter(const Tile& tile);

// Adds the squared difference, in one column, of each case from each of its controls.
void add_squared_differences(const Tile& tile, int column, double& sum);

}  // namespace filbert::tree
