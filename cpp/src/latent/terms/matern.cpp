#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/shifted_determinant.h"
#include "latent/terms/times.h"
#include "latent/terms/weighted_sum.h"
#include "sparse/operations.h"
#include "support/text.h"

// With C the lumped mass and G the stiffness of the mesh, and K = kappa^2 C + G, the precision is
// K C^-1 K / (4 pi kappa^2 sd^2) (Lindgren, Rue and Lindstrom 2011).

namespace filbert::terms {
namespace {

struct Elements {
  std::vector<double> mass;
  SparseMatrix stiffness;
};

// The side of a triangle that faces its corner k.
Point side_facing(const Mesh& mesh, const Triangle& triangle, int k) {
  const Point from = mesh.vertices()[triangle[(k + 1) % 3]];
  const Point to = mesh.vertices()[triangle[(k + 2) % 3]];
  return {to.x - from.x, to.y - from.y};
}

Elements finite_elements(const Mesh& mesh) {
  const int size = static_cast<int>(mesh.vertices().size());
  std::vector<double> mass(size);
  std::vector<Triplet> triplets;
  for (const Triangle& triangle : mesh.triangles()) {
    const double area = mesh.area(triangle);
    for (int i = 0; i < 3; ++i) {
      mass[triangle[i]] += area / 3;
      const Point own = side_facing(mesh, triangle, i);
      for (int j = 0; j < 3; ++j) {
        const Point other = side_facing(mesh, triangle, j);
        const double value = (own.x * other.x + own.y * other.y) / (4 * area);
        // The side that faces a right angle couples nothing, and that thins the factor.
        if (std::abs(value) > 1e-15) triplets.push_back({triangle[i], triangle[j], value});
      }
    }
  }
  return {std::move(mass), SparseMatrix::from_triplets(size, size, triplets)};
}

// The length of a side of the typical triangle that holds a site.
double typical_edge(const Mesh& mesh, std::span<const Point> sites) {
  std::vector<double> edges;
  for (const int index : mesh.locate(sites)) {
    if (index < 0) continue;
    edges.push_back(0);
    for (int k = 0; k < 3; ++k) {
      const Point side = side_facing(mesh, mesh.triangles()[index], k);
      edges.back() += std::hypot(side.x, side.y) / 3;
    }
  }
  return edges.empty() ? 0 : median_of(edges);
}

}  // namespace

TermPointer matern(const Mesh& mesh, std::span<const Point> sites, const Ordering& ordering,
                   std::optional<double> given_extent) {
  if (given_extent && !(*given_extent > 0 && std::isfinite(*given_extent))) {
    throw InputError("The extent of a field must be positive and finite.");
  }
  double extent = given_extent ? *given_extent : std::ranges::max(sampled_areas(sites).extents);
  if (sites.empty() || Box(sites).diagonal() == 0) sites = mesh.vertices();
  if (extent == 0) extent = Box(sites).diagonal();
  const auto [mass, stiffness] = finite_elements(mesh);
  const int size = stiffness.rows;
  std::vector<double> inverse_mass;
  double log_mass = 0;
  for (const double value : mass) {
    inverse_mass.push_back(1 / value);
    log_mass += std::log(value);
  }
  std::vector<Entry> entries;
  append_piece(entries, 0, scale_rows(SparseMatrix::identity(size), mass));
  append_piece(entries, 1, stiffness);
  append_piece(entries, 2, product(stiffness, scale_rows(stiffness, inverse_mass)));
  const auto determinant = std::make_shared<const ShiftedDeterminant>(stiffness, mass, ordering);

  WeightedSum sum(size, 3, entries);
  sum.layout.parameters = {
      sd_parameter(),
      {.name = "range", .initial = extent / 5, .prior = Prior::pc_range(extent / 25, 0.05)}};
  sum.weigh = [=](std::span<const Dual> parameters, std::span<Dual> weights) {
    const Dual kappa_squared = 8 / square(parameters[1]);
    weights[2] = 1 / (4 * std::numbers::pi * kappa_squared * square(parameters[0]));
    weights[1] = 2 * kappa_squared * weights[2];
    weights[0] = square(kappa_squared) * weights[2];
    return size * logarithm(weights[2]) + 2 * (*determinant)(kappa_squared)-log_mass;
  };
  sum.objection = [edge = typical_edge(mesh, sites)](
                      std::span<const double> parameters) -> std::optional<std::string> {
    constexpr double kLeastEdgesInRange = 1.5;
    if (parameters[1] >= kLeastEdgesInRange * edge) return std::nullopt;
    return text("The mesh is too coarse for the field: its edges are about ", edge,
                " long and the range is about ", parameters[1],
                ". Use a mesh whose max_edge is at most a third of the range.");
  };
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
