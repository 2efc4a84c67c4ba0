#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/finite_elements.h"
#include "latent/terms/shifted_determinant.h"
#include "latent/terms/sum_determinant.h"
#include "latent/terms/times.h"
#include "sparse/operations.h"
#include "support/text.h"

// With C the lumped mass and G the stiffness of the mesh, and K = kappa^2 C + G, the precision is
// K N^-1 K / (4 pi kappa^2 sd^2), where N, the variance of the noise, is C (Lindgren, Rue and
// Lindstrom 2011). A barrier's triangles add less to G and N, by the square of its fraction.
// Anisotropy makes G a sum of three matrices. Either way K is a weighted sum of "operators".

namespace filbert::terms {
namespace {

constexpr int kMostOperators = 4;
constexpr double kHalfTurn = 180;
// Of log(ratio) along each direction. The ratio's median is then 2.3, and 95% of it is below 5.5.
constexpr double kLogRatioSd = 0.7;

enum MaternParameter : std::uint8_t { kSd, kRange, kRatio, kAngle };

void check_matern(const Mesh& mesh, std::optional<double> extent, const MaternOptions& options) {
  if (extent && !(*extent > 0 && std::isfinite(*extent))) {
    throw InputError("The extent of a field must be positive and finite.");
  }
  if (!options.barrier.empty() && options.barrier.size() != mesh.triangles().size()) {
    throw InputError(text("A barrier must mark each of the mesh's ", mesh.triangles().size(),
                          " triangles, not ", options.barrier.size(), "."));
  }
  if (!(options.barrier_fraction >= 1e-3 && options.barrier_fraction <= 1)) {
    throw InputError(
        text("barrier_fraction must lie between 0.001 and 1, not ", options.barrier_fraction, "."));
  }
}

// What the default prior of the range refers to: 0 if the points are all at one place.
double extent_of(std::span<const Point> points, Surface surface) {
  if (surface == Surface::kPlane) return std::ranges::max(sampled_areas(points).extents);
  const AzimuthalMap map(points);
  std::vector<Point> planar;
  for (const Point point : points) planar.push_back(map.to_plane(point));
  return std::min(extent_of(planar, Surface::kPlane), std::numbers::pi * kEarthRadius);
}

std::vector<Parameter> matern_parameters(double extent, bool anisotropic) {
  std::vector<Parameter> parameters{
      sd_parameter(),
      {.name = "range", .initial = extent / 5, .prior = Prior::pc_range(extent / 25, 0.05)}};
  if (!anisotropic) return parameters;
  parameters.push_back(
      {.name = "ratio", .initial = 1.5, .prior = Prior::log_normal(0, kLogRatioSd)});
  parameters.push_back({.name = "angle",
                        .lower = -kHalfTurn / 2,
                        .upper = kHalfTurn / 2,
                        .initial = 0,
                        .prior = Prior::beta(1, 1),
                        .period = kHalfTurn});
  return parameters;
}

// The stiffness has a form of determinant 1, whose eigenvalue along the angle is the ratio.
std::array<Dual, kMostOperators> operator_weights(std::span<const Dual> parameters) {
  const Dual kappa_squared = 8 / square(parameters[kRange]);
  if (parameters.size() <= kRatio) return {kappa_squared, 1};
  const Dual ratio = parameters[kRatio];
  const Dual turn = parameters[kAngle] * (2 * std::numbers::pi / kHalfTurn);
  const Dual cosine(std::cos(turn.value), -std::sin(turn.value) * turn.slope);
  const Dual sine(std::sin(turn.value), std::cos(turn.value) * turn.slope);
  const Dual stretch = (ratio - 1 / ratio) / 2;
  return {kappa_squared, (ratio + 1 / ratio) / 2, stretch * cosine, stretch * sine};
}

// For each pair of operators i <= j, the piece B_i N^-1 B_j, with its transpose if they differ.
WeightedSum squared_operators(std::span<const SparseMatrix> operators,
                              std::span<const double> noise) {
  std::vector<double> inverse_noise;
  for (const double value : noise) inverse_noise.push_back(1 / value);
  std::vector<Entry> entries;
  int pieces = 0;
  for (std::size_t j = 0; j < operators.size(); ++j) {
    const SparseMatrix scaled = scale_rows(operators[j], inverse_noise);
    for (std::size_t i = 0; i <= j; ++i, ++pieces) {
      const SparseMatrix piece = product(operators[i], scaled);
      append_piece(entries, pieces, piece);
      if (i < j) append_piece(entries, pieces, transpose(piece));
    }
  }
  return {operators[0].rows, pieces, entries};
}

// log|K|, from the weights of its operators.
std::function<Dual(std::span<const Dual>)> operator_determinant(
    std::span<const SparseMatrix> operators, const Ordering& ordering) {
  if (operators.size() > 2) {
    return [sum = std::make_shared<const SumDeterminant>(operators, ordering)](
               std::span<const Dual> weights) { return (*sum)(weights); };
  }
  return [shifted = std::make_shared<const ShiftedDeterminant>(
              operators[1], operators[0].values, ordering)](std::span<const Dual> weights) {
    return (*shifted)(weights[0]);
  };
}

// The length of a side of the typical one among some triangles.
double typical_edge(const Mesh& mesh, std::span<const int> holders) {
  std::vector<double> edges;
  for (const int index : holders) {
    edges.push_back(0);
    for (const Point side : facing_sides(mesh, mesh.triangles()[index]))
      edges.back() += std::hypot(side.x, side.y) / 3;
  }
  return edges.empty() ? 0 : median_of(edges);
}

// The share of the sites that take much of their effect from vertices within the barrier.
double share_ashore(const Mesh& mesh, std::span<const Point> sites,
                    const std::vector<bool>& barrier) {
  constexpr double kMuch = 0.25;
  std::vector<double> inland(mesh.vertices().size(), 1);
  for (std::size_t index = 0; index < barrier.size(); ++index) {
    if (barrier[index]) continue;
    for (const int vertex : mesh.triangles()[index]) inland[vertex] = 0;
  }
  std::vector<double> shares(sites.size());
  add_product(mesh.design(sites), inland, shares);
  const auto ashore = std::ranges::count_if(shares, [](double share) { return share > kMuch; });
  return static_cast<double>(ashore) / std::max(1.0, static_cast<double>(sites.size()));
}

std::string doubt_of_barrier(const Mesh& mesh, std::span<const Point> sites,
                             const std::vector<bool>& barrier) {
  constexpr double kMostAshore = 0.05;  // a coarse coastline puts a few stations there
  if (barrier.empty()) return {};
  if (std::find(barrier.begin(), barrier.end(), true) == barrier.end())
    return "The barrier covers no triangle of the mesh. Check its units and its place.";
  const double share = share_ashore(mesh, sites, barrier);
  if (share <= kMostAshore) return {};
  return text(
      std::round(100 * share),
      "% of the rows lie inside the barrier, where the field has little range. The "
      "barrier must be what correlation cannot cross, such as the land in a survey at sea.");
}

std::string doubt_of_range(std::span<const double> parameters, double edge) {
  constexpr double kLeastEdgesInRange = 1.5;
  const double ratio = parameters.size() > kRatio ? parameters[kRatio] : 1;
  const double range = parameters[kRange] / std::sqrt(std::max(ratio, 1 / ratio));
  if (range >= kLeastEdgesInRange * edge) return {};
  return text("The mesh is too coarse for the field: its edges are about ", edge, " long and the ",
              ratio == 1 ? "" : "shorter ", "range is about ", range,
              ". Use a mesh whose max_edge is at most a third of the range.");
}

decltype(WeightedSum::objection) matern_objection(const Mesh& mesh, std::span<const Point> sites,
                                                  const MaternOptions& options) {
  std::vector<int> holders = mesh.locate(sites);
  std::erase(holders, -1);
  const std::string of_barrier = doubt_of_barrier(mesh, sites, options.barrier);
  if (sites.empty() || Box(sites).diagonal() == 0) holders = mesh.locate(mesh.vertices());
  return [given = options.doubt, of_barrier, edge = typical_edge(mesh, holders)](
             std::span<const double> parameters) -> std::optional<std::string> {
    std::string all;
    for (const std::string& doubt : {given, of_barrier, doubt_of_range(parameters, edge)})
      all += all.empty() || doubt.empty() ? doubt : " " + doubt;
    return all.empty() ? std::nullopt : std::optional(all);
  };
}

}  // namespace

TermPointer matern(const Mesh& mesh, std::span<const Point> sites, const Ordering& ordering,
                   std::optional<double> given_extent, const MaternOptions& options) {
  check_matern(mesh, given_extent, options);
  double extent = given_extent ? *given_extent : extent_of(sites, mesh.surface());
  if (extent == 0) {
    extent = mesh.surface() == Surface::kPlane ? Box(mesh.vertices()).diagonal()
                                               : extent_of(mesh.vertices(), mesh.surface());
  }

  std::vector<double> openness(mesh.triangles().size(), 1);
  const std::vector<double> mass = lumped_mass(mesh, openness);
  for (std::size_t k = 0; k < options.barrier.size(); ++k) {
    if (options.barrier[k]) openness[k] = options.barrier_fraction * options.barrier_fraction;
  }
  const std::vector<double> noise = lumped_mass(mesh, openness);
  const int size = static_cast<int>(mass.size());
  std::vector operators{scale_rows(SparseMatrix::identity(size), mass),
                        stiffness(mesh, openness, {.xx = 1, .xy = 0, .yy = 1})};
  if (options.anisotropic) {
    operators.push_back(stiffness(mesh, openness, {.xx = 1, .xy = 0, .yy = -1}));
    operators.push_back(stiffness(mesh, openness, {.xx = 0, .xy = 1, .yy = 0}));
  }
  double log_noise = 0;
  for (const double value : noise) log_noise += std::log(value);

  WeightedSum sum = squared_operators(operators, noise);
  sum.layout.parameters = matern_parameters(extent, options.anisotropic);
  sum.weigh = [size, log_noise, count = operators.size(),
               determinant = operator_determinant(operators, ordering)](
                  std::span<const Dual> parameters, std::span<Dual> weights) {
    const std::array<Dual, kMostOperators> own = operator_weights(parameters);
    const Dual scale = 1 / (4 * std::numbers::pi * own[0] * square(parameters[kSd]));
    for (std::size_t j = 0, piece = 0; j < count; ++j) {
      for (std::size_t i = 0; i <= j; ++i) weights[piece++] = scale * own[i] * own[j];
    }
    return size * logarithm(scale) + 2 * determinant(std::span(own).first(count)) - log_noise;
  };
  sum.objection = matern_objection(mesh, sites, options);
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
