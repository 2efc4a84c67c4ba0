#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "filbert/mesh.h"

// A site's radius is the distance that takes in a tenth of all sites. That measures the areas, and
// not what lies between them, as long as there are fewer than ten. Sites of an ordinary radius that
// lie close together form an area, as in DBSCAN.

namespace filbert {
namespace {

constexpr std::size_t kMostSampled = 1000;   // all their pairs are compared
constexpr std::size_t kLeastNeighbours = 8;  // so that a few repeats at a station are no area
constexpr std::size_t kMostAreas = 10;
constexpr double kOrdinaryShare = 0.8;      // up to a fifth of the sites may be strays
constexpr double kWidestRadius = 2;         // in ordinary radii: that of a site in a corner
constexpr double kWidestGap = 3;            // in ordinary radii: about the width of an area
constexpr double kLeastGainInExtent = 1.5;  // below it, one fine mesh over everything serves

double distance_between(Point a, Point b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

double distance_to(const Box& box, Point point) {
  return distance_between(point, {std::clamp(point.x, box.lower.x, box.upper.x),
                                  std::clamp(point.y, box.lower.y, box.upper.y)});
}

// Distinct sites, whatever the order of the points. Steps of the golden ratio avoid the rows of a
// grid.
std::vector<Point> sample_of(std::span<const Point> points) {
  const auto key = [](Point point) { return std::pair(point.x, point.y); };
  std::vector<Point> sites(points.begin(), points.end());
  std::ranges::sort(sites, {}, key);
  const auto same = [&](const auto& a, const auto& b) { return key(a) == key(b); };
  sites.erase(std::unique(sites.begin(), sites.end(), same), sites.end());
  if (sites.size() <= kMostSampled) return sites;
  std::vector<Point> sample;
  for (std::size_t k = 0; k < kMostSampled; ++k) {
    const double share = std::fmod(static_cast<double>(k) * std::numbers::phi, 1);
    sample.push_back(sites[static_cast<std::size_t>(share * static_cast<double>(sites.size()))]);
  }
  return sample;
}

double ranked(std::vector<double> values, std::size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

std::vector<double> radii_of(const std::vector<Point>& sites, std::size_t neighbours) {
  std::vector<double> radii;
  std::vector<double> distances(sites.size());
  for (const Point site : sites) {
    std::ranges::transform(sites, distances.begin(),
                           [site](Point other) { return distance_between(site, other); });
    radii.push_back(ranked(distances, neighbours));
  }
  return radii;
}

// The boxes around the groups of more than `least` sites that steps within `gap` connect, from the
// smallest up.
std::vector<Box> connected_boxes(std::vector<Point> sites, double gap, std::size_t least) {
  std::vector<Box> boxes;
  for (std::size_t first = 0, end = 1; first < sites.size(); first = end++) {
    for (std::size_t member = first; member < end; ++member) {
      for (std::size_t other = end; other < sites.size(); ++other) {
        if (distance_between(sites[member], sites[other]) <= gap) {
          std::swap(sites[end++], sites[other]);
        }
      }
    }
    if (end - first > least) boxes.emplace_back(std::span(sites).subspan(first, end - first));
  }
  std::ranges::stable_sort(boxes, {}, &Box::diagonal);
  return boxes;
}

// Gives each point to the nearest box within `reach`.
SampledAreas areas_around(const std::vector<Box>& boxes, std::span<const Point> points,
                          double reach) {
  SampledAreas areas;
  std::vector<std::vector<Point>> members(boxes.size());
  for (const Point point : points) {
    const auto nearest = std::ranges::min_element(
        boxes, {}, [point](const Box& box) { return distance_to(box, point); });
    const bool inside = distance_to(*nearest, point) <= reach;
    areas.of_point.push_back(inside ? static_cast<int>(nearest - boxes.begin()) : -1);
    if (inside) members[areas.of_point.back()].push_back(point);
  }
  for (const auto& own : members) areas.extents.push_back(own.empty() ? 0 : Box(own).diagonal());
  return areas;
}

}  // namespace

SampledAreas sampled_areas(std::span<const Point> points) {
  const double whole = points.empty() ? 0 : Box(points).diagonal();
  SampledAreas one{std::vector(points.size(), 0), {whole}};
  if (!std::isfinite(whole)) return one;
  const std::vector<Point> sites = sample_of(points);
  const std::size_t neighbours = std::max(kLeastNeighbours, sites.size() / kMostAreas);
  if (sites.size() <= neighbours) return one;

  const std::vector<double> radii = radii_of(sites, neighbours);
  const double ordinary = ranked(
      radii, static_cast<std::size_t>(kOrdinaryShare * static_cast<double>(radii.size() - 1)));
  std::vector<Point> crowded;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (radii[i] <= kWidestRadius * ordinary) crowded.push_back(sites[i]);
  }
  const std::vector<Box> boxes = connected_boxes(crowded, kWidestGap * ordinary, neighbours);
  if (boxes.empty()) return one;
  SampledAreas areas = areas_around(boxes, points, ordinary);
  double together = 0;
  for (const double extent : areas.extents) together = std::hypot(together, extent);
  return whole > kLeastGainInExtent * together ? std::move(areas) : std::move(one);
}

}  // namespace filbert
