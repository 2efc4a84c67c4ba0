#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/basis.h"
#include "latent/terms/kron_extension.h"
#include "latent/terms/matrices.h"
#include "latent/terms/product_parts.h"
#include "support/text.h"

// The product of two sums is the sum of the products of their pieces. The first factor carries the
// sd, and the second has an sd of 1.

namespace filbert::terms {
namespace {

const WeightedSum& factor_of(const TermPointer& term) {
  const WeightedSum* sum = term ? as_weighted_sum(*term) : nullptr;
  if (sum == nullptr || sum->layout.components > 1) {
    throw InputError("A factor of kron must be a built-in term other than gmrf or slopes.");
  }
  return *sum;
}

// Constraints along both factors would not be independent, so the smaller absorbs its own. So does
// a factor whose constraints the other would copy too often.
void absorb_copied_constraints(WeightedSum& a, WeightedSum& b) {
  WeightedSum& smaller = a.layout.size() < b.layout.size() ? a : b;
  if (a.layout.constraints.rows > 0 && b.layout.constraints.rows > 0) {
    smaller = absorb_constraints(std::move(smaller));
  }
  const auto absorb_if_it_pays = [](WeightedSum& factor, const SparseMatrix& other) {
    if (pays_to_absorb(factor.layout, other.rows, other.entries() == other.rows)) {
      factor = absorb_constraints(std::move(factor));
    }
  };
  absorb_if_it_pays(a, b.layout.pattern);
  absorb_if_it_pays(b, a.layout.pattern);
}

WeightedSum product_of_pieces(const WeightedSum& a, const WeightedSum& b) {
  constexpr std::string_view kWhat = "The product of two terms";
  const int inner_size = b.layout.size();
  const std::vector<Entry> inner_entries = both_triangles(b.entries());
  std::vector<Entry> entries;
  entries.reserve(
      checked_product(a.pieces.entries(), static_cast<int>(inner_entries.size()), kWhat));
  for (const Entry& outer : a.entries()) {
    for (const Entry& inner : inner_entries) {
      if (outer.row == outer.column && inner.column > inner.row) continue;
      entries.push_back({outer.row * inner_size + inner.row,
                         outer.column * inner_size + inner.column,
                         outer.piece * b.pieces.columns + inner.piece, outer.value * inner.value});
    }
  }
  return {a.layout.size() * inner_size, checked_product(a.pieces.columns, b.pieces.columns, kWhat),
          entries};
}

void constrain_product(TermLayout& layout, const TermLayout& a, const TermLayout& b) {
  layout.constraints = a.constraints.rows > 0
                           ? kronecker(a.constraints, SparseMatrix::identity(b.size()))
                           : kronecker(SparseMatrix::identity(a.size()), b.constraints);
  for (const int pin : a.pins) {
    for (int j = 0; j < b.size(); ++j) layout.pins.push_back(pin * b.size() + j);
  }
  for (int i = 0; i < a.size(); ++i) {
    for (const int pin : b.pins) layout.pins.push_back(i * b.size() + pin);
  }
}

std::vector<Parameter> product_parameters(std::vector<Parameter> first,
                                          std::vector<Parameter> second,
                                          const std::array<std::string, 2>& names) {
  for (std::size_t i = 1; i < first.size(); ++i) {
    const auto twin = std::ranges::find(second, first[i].name, &Parameter::name);
    if (twin == second.end()) continue;
    first[i].name = names[0] + "." + first[i].name;
    twin->name = names[1] + "." + twin->name;
  }
  Parameter sd = sd_parameter(1 / (first[0].prior.second * second[0].prior.second));
  // A factor that starts rough, as a long walk does, makes the product start rough.
  const double roughness =
      std::max(first[0].initial / first[0].yardstick(), second[0].initial / second[0].yardstick());
  if (roughness > 1) sd.usual = std::exchange(sd.initial, sd.initial * roughness);
  first[0] = sd;
  first.insert(first.end(), second.begin() + 1, second.end());
  return first;
}

// The workspace holds the products, each factor's own workspace, and the second's parameters.
void weigh_product(WeightedSum& sum, const WeightedSum& a, const WeightedSum& b) {
  struct Factor {
    decltype(WeightedSum::weigh) weigh;
    int pieces;
    int workspace;
    int rank;
    int parameters;
  };
  const auto describe = [](const WeightedSum& factor) {
    return Factor{factor.weigh, factor.pieces.columns, factor.workspace(), factor.rank(),
                  static_cast<int>(factor.layout.parameters.size())};
  };
  sum.scratch = a.workspace() + b.workspace() + describe(b).parameters;
  sum.weigh = [a = describe(a), b = describe(b)](std::span<const Dual> parameters,
                                                 std::span<Dual> weights) {
    const int products = a.pieces * b.pieces;
    const auto outer = weights.subspan(products, a.workspace);
    const auto inner = weights.subspan(products + a.workspace, b.workspace);
    const auto inner_parameters = weights.last(b.parameters);
    inner_parameters[0] = 1;
    std::ranges::copy(parameters.subspan(a.parameters), inner_parameters.begin() + 1);
    const Dual log_determinant = b.rank * a.weigh(parameters.first(a.parameters), outer) +
                                 a.rank * b.weigh(inner_parameters, inner);
    for (int k = 0; k < products; ++k) weights[k] = outer[k / b.pieces] * inner[k % b.pieces];
    return log_determinant;
  };
}

// The product of two terms that each have one sd, without their lines.
WeightedSum product_of(const TermPointer& first, const TermPointer& second,
                       const std::array<std::string, 2>& names) {
  WeightedSum a = factor_of(first);
  WeightedSum b = factor_of(second);
  absorb_copied_constraints(a, b);

  WeightedSum sum = product_of_pieces(a, b);
  TermLayout& layout = sum.layout;
  layout.parameters = product_parameters(a.layout.parameters, b.layout.parameters, names);
  layout.effects = kronecker(a.layout.effects, b.layout.effects);
  layout.lines = SparseMatrix::zero(layout.effects.rows, 0);
  layout.exchangeable = a.layout.exchangeable && b.layout.exchangeable;
  constrain_product(layout, a.layout, b.layout);
  sum.sums_to_zero = a.sums_to_zero || b.sums_to_zero;
  weigh_product(sum, a, b);
  sum.extend = [=](const NewLevels& levels) { return extend_product(first, second, levels); };
  sum.objection = [=](std::span<const double> parameters) {
    const auto objection = first->objection(parameters.first(first->layout().parameters.size()));
    return objection ? objection : second->objection(second_parameters(*first, parameters));
  };
  return sum;
}

}  // namespace

TermPointer kron(const TermPointer& first, const TermPointer& second,
                 const std::array<std::string, 2>& names, bool slopes) {
  const SparseMatrix& first_line = factor_of(first).layout.lines;
  const SparseMatrix& second_line = factor_of(second).layout.lines;
  std::vector<ProductPart> down = parts_of(first);
  std::vector<ProductPart> across = parts_of(second);
  if (slopes && first_line.columns > 0) down.push_back({line_as_term(first), names[0]});
  if (slopes && second_line.columns > 0) across.push_back({line_as_term(second), names[1]});
  if (down.size() * across.size() == 1) return make_term(product_of(first, second, names));

  std::vector<ProductPart> parts;
  for (const auto& [inner, inner_name] : across) {
    for (const auto& [outer, outer_name] : down) {
      const char* joint = outer_name.empty() || inner_name.empty() ? "" : ":";
      parts.push_back(
          {make_term(product_of(outer, inner, names)), text(outer_name, joint, inner_name)});
    }
  }
  // The product of two lines is a single number, which cannot show a variance.
  const bool has_line = slopes && first_line.columns > 0 && second_line.columns > 0;
  if (has_line) parts.pop_back();
  WeightedSum sum = sum_of_parts(std::move(parts));
  if (has_line) {
    sum.layout.lines = kronecker(first_line, second_line);
    sum.layout.line_names = {"slope"};
  }
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
