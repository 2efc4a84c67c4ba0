#pragma once

#include <span>
#include <vector>

#include "filbert/mesh.h"

namespace filbert {

// Cells over some boxes, each with the boxes that meet it.
class BoxGrid {
 public:
  BoxGrid() = default;
  // The cells are cut at quantiles of `points`, so that they are small where those are dense.
  BoxGrid(std::span<const Box> boxes, std::span<const Point> points);

  // The boxes that may hold a point.
  [[nodiscard]] std::span<const int> near(Point point) const;

 private:
  bool fill(std::span<const Box> boxes, std::span<const Point> points);
  [[nodiscard]] int column(Point point) const;
  [[nodiscard]] int row(Point point) const;

  int side_ = 0;
  std::vector<double> x_cuts_;
  std::vector<double> y_cuts_;
  SparseMatrix cells_;
};

}  // namespace filbert
