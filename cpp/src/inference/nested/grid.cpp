#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <set>

#include "inference/nested/design_points.h"
#include "support/special.h"

namespace filbert {
namespace {

// By the number of dimensions: the spacing in standard deviations, the fall in the log density at
// which the grid stops growing, and the points that stand for one cell in the cloud.
constexpr std::array kSpacing{0.0, 0.6, 1.0};
constexpr std::array kDeepest{0.0, 8.0, 6.0};
constexpr std::array kPointsInCell{0, 64, 55};
constexpr std::size_t kMostNodes = 300;
constexpr double kAgreement = 0.02;

using Node = std::array<int, 2>;  // the second index stays 0 in one dimension

class Grid {
 public:
  Grid(const Frame& frame, double spacing) : frame_(frame), spacing_(spacing) {}

  // False if it needs too many nodes.
  bool grow(DesignPoints& points, std::size_t most_nodes) {
    nodes_[{0, 0}] = &points.all().front();
    double highest = points.all().front().value;
    for (;;) {
      std::set<Node> frontier;
      for (const auto& [node, point] : nodes_) {
        if (nearby_height(*point) < highest - kDeepest[frame_.size()]) continue;
        for (int side = 0; side < 2 * frame_.size(); ++side) {
          Node next = node;
          next[side / 2] += side % 2 == 0 ? -1 : 1;
          if (!nodes_.contains(next)) frontier.insert(next);
        }
      }
      if (frontier.empty()) return true;
      if (nodes_.size() + frontier.size() > most_nodes) return false;

      std::vector<Node> ring(frontier.begin(), frontier.end());
      std::ranges::stable_sort(ring, {},
                               [](const Node& node) { return std::atan2(node[1], node[0]); });
      Matrix thetas(frame_.size(), std::ssize(ring));
      for (int k = 0; k < thetas.cols(); ++k) thetas.col(k) = theta(ring[k], {0, 0});
      for (std::size_t k = 0; const DesignPoint* point : points.add(thetas)) {
        nodes_[ring[k++]] = point;
        highest = std::max(highest, point->value);
      }
    }
  }

  // The log of the evidence by the trapezoid rule.
  [[nodiscard]] double log_mass() const {
    std::vector<double> values;
    for (const auto& [node, point] : nodes_) values.push_back(point->value);
    return log_sum_exp(values) + frame_.log_volume + frame_.size() * std::log(spacing_);
  }

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  [[nodiscard]] Integration integrate() const {
    const int count = kPointsInCell[frame_.size()];
    const double log_volume =
        frame_.log_volume + frame_.size() * std::log(spacing_) - std::log(count);
    std::vector<double> thetas;
    std::vector<double> log_masses;
    std::vector<const DesignPoint*> points;
    std::vector<double> weights;
    for (const auto& [node, point] : nodes_) {
      points.push_back(point);
      weights.push_back(point->value);
      const std::array corners = corners_of(node);
      // A Fibonacci lattice: its points differ in both coordinates, which keeps quantiles smooth.
      for (int k = 0; k < count; ++k) {
        const std::array within{(k + 0.5) / count, (k * 34 % count + 0.5) / count};
        const Vector at = theta(node, within);
        const double value = interpolate(corners, within, at);
        if (!std::isfinite(value)) continue;
        thetas.insert(thetas.end(), at.begin(), at.end());
        log_masses.push_back(value + log_volume);
      }
    }
    const double total = log_sum_exp(weights);
    for (double& weight : weights) weight = std::exp(weight - total);
    return {Cloud(Eigen::Map<const Matrix>(thetas.data(), frame_.size(), std::ssize(log_masses)),
                  as_const_vector(log_masses)),
            points, weights, "a grid"};
  }

 private:
  using Corners = std::array<const DesignPoint*, 4>;

  [[nodiscard]] Vector theta(const Node& node, const std::array<double, 2>& within) const {
    Vector result = frame_.centre;
    for (int axis = 0; axis < frame_.size(); ++axis)
      result += spacing_ * (node[axis] + within[axis]) * frame_.axes.col(axis);
    return result;
  }

  // A narrow ridge can pass between nodes that are all low, but their slopes show it.
  [[nodiscard]] double nearby_height(const DesignPoint& point) const {
    const double steepest =
        spacing_ * times(Matrix(frame_.axes.transpose()), point.gradient).lpNorm<Eigen::Infinity>();
    return point.value + (frame_.size() > 1 ? std::min(0.25 * steepest, 8.0) : 0);
  }

  // Of the cell whose lowest corner is `node`; null where the density is unknown or zero.
  [[nodiscard]] Corners corners_of(const Node& node) const {
    Corners corners{};
    for (int corner = 0; corner < 2 * frame_.size(); ++corner) {
      const auto found = nodes_.find({node[0] + corner % 2, node[1] + corner / 2});
      if (found != nodes_.end() && std::isfinite(found->second->value))
        corners[corner] = found->second;
    }
    return corners;
  }

  // Blending the corners' values with half of their slopes is exact for a quadratic. Beside a cliff
  // that could overshoot, so it is held to what a unit curvature allows above the highest corner.
  [[nodiscard]] double interpolate(const Corners& corners, const std::array<double, 2>& within,
                                   const Vector& at) const {
    double value = 0;
    double highest = -std::numeric_limits<double>::infinity();
    for (int corner = 0; corner < 2 * frame_.size(); ++corner) {
      const DesignPoint* point = corners[corner];
      if (point == nullptr) return -std::numeric_limits<double>::infinity();
      double share = corner % 2 == 0 ? 1 - within[0] : within[0];
      if (frame_.size() == 2) share *= corner / 2 == 0 ? 1 - within[1] : within[1];
      value += share * (point->value + 0.5 * point->gradient.dot(at - point->theta));
      highest = std::max(highest, point->value);
    }
    return std::min(value, highest + 0.25 * frame_.size());
  }

  const Frame& frame_;
  double spacing_;
  std::map<Node, const DesignPoint*> nodes_;
};

}  // namespace

Integration integrate_on_grid(DesignPoints& points, const Frame& frame) {
  // The curvature at the mode can make a long plateau look narrow; then the grid starts again,
  // coarser.
  double spacing = kSpacing[frame.size()];
  std::optional<Grid> grid;
  while (!grid.emplace(frame, spacing).grow(points, kMostNodes) && spacing < 100) spacing *= 2;
  Integration result = grid->integrate();

  // Where the nodes and their interpolation disagree, the density has detail finer than the grid.
  const std::size_t most =
      std::max<std::size_t>(kMostNodes, 2 * static_cast<std::size_t>(points.affordable()));
  while (std::abs(result.cloud.log_mass - grid->log_mass()) > kAgreement &&
         (grid->size() << frame.size()) < most) {
    spacing /= 2;
    if (!grid.emplace(frame, spacing).grow(points, 2 * most)) break;
    result = grid->integrate();
  }
  result.error = std::abs(result.cloud.log_mass - grid->log_mass());
  return result;
}

}  // namespace filbert
