#include "latent/terms/box_grid.h"

#include <algorithm>
#include <cmath>

namespace filbert {
namespace {

std::vector<double> quantile_cuts(std::span<const Point> points, double Point::* coordinate,
                                  int parts) {
  std::vector<double> values;
  for (const Point point : points) values.push_back(point.*coordinate);
  std::ranges::sort(values);
  std::vector<double> result;
  for (int k = 1; k < parts; ++k) result.push_back(values[k * values.size() / parts]);
  return result;
}

int cuts_below(const std::vector<double>& cuts, double value) {
  return static_cast<int>(std::ranges::upper_bound(cuts, value) - cuts.begin());
}

}  // namespace

BoxGrid::BoxGrid(std::span<const Box> boxes, std::span<const Point> points)
    : side_(static_cast<int>(std::sqrt(boxes.size()))) {
  // Long boxes meet many cells, and then a coarser grid has to do.
  while (!fill(boxes, points)) side_ /= 2;
}

std::span<const int> BoxGrid::near(Point point) const {
  const int cell = column(point) * side_ + row(point);
  return std::span(cells_.indices)
      .subspan(cells_.starts[cell], cells_.starts[cell + 1] - cells_.starts[cell]);
}

bool BoxGrid::fill(std::span<const Box> boxes, std::span<const Point> points) {
  constexpr std::size_t kMostCellsForEach = 32;
  const int count = static_cast<int>(boxes.size());
  x_cuts_ = quantile_cuts(points, &Point::x, side_);
  y_cuts_ = quantile_cuts(points, &Point::y, side_);
  std::vector<Triplet> members;
  for (int index = 0; index < count; ++index) {
    const Box& box = boxes[index];
    for (int i = column(box.lower); i <= column(box.upper); ++i) {
      for (int j = row(box.lower); j <= row(box.upper); ++j) {
        members.push_back({i * side_ + j, index, 0});
      }
    }
    if (members.size() > kMostCellsForEach * count) return false;
  }
  cells_ = SparseMatrix::from_triplets(side_ * side_, count, members);
  return true;
}

int BoxGrid::column(Point point) const { return cuts_below(x_cuts_, point.x); }

int BoxGrid::row(Point point) const { return cuts_below(y_cuts_, point.y); }

}  // namespace filbert
