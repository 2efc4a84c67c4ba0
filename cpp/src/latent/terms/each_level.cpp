#include <memory>
#include <utility>

#include "filbert/errors.h"
#include "filbert/smooths.h"
#include "latent/terms/basis.h"
#include "latent/terms/matrices.h"
#include "latent/terms/weighted_sum.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

void add_lines_of_levels(const TermLayout& one, const std::vector<std::string>& labels,
                         Averages averages, TermLayout& layout) {
  const int effects = one.effects.rows;
  std::vector<Triplet> lines;
  std::vector<std::string>& names = layout.line_names;
  for (int level = 0; level < std::ssize(labels); ++level) {
    if (averages == Averages::kAll || (averages == Averages::kAllButFirst && level > 0)) {
      for (int effect = 0; effect < effects; ++effect)
        lines.push_back({level * effects + effect, static_cast<int>(names.size()), 1});
      names.push_back(text("average[", labels[level], "]"));
    }
    for (const auto& [effect, line, value] : triplets_of(one.lines))
      lines.push_back({level * effects + effect, static_cast<int>(names.size()) + line, value});
    for (const std::string& name : one.line_names)
      names.push_back(text(name, "[", labels[level], "]"));
  }
  layout.lines =
      SparseMatrix::from_triplets(layout.effects.rows, static_cast<int>(names.size()), lines);
}

}  // namespace

TermPointer for_each_level(const TermPointer& smooth, const std::vector<std::string>& labels,
                           Averages averages) {
  const WeightedSum* given = smooth ? as_weighted_sum(*smooth) : nullptr;
  if (given == nullptr || given->scratch > 0 || labels.empty())
    throw InputError("for_each_level needs a smooth and at least one label.");
  const int levels = static_cast<int>(labels.size());
  // A basis can absorb constraints that share one support, which those of an interaction do not.
  const SparseMatrix& constraints = given->layout.constraints;
  const bool absorb = constraints.entries() == constraints.rows * constraints.columns &&
                      pays_to_absorb(given->layout, levels, true);
  const WeightedSum one = absorb ? absorb_constraints(*given) : *given;
  const int size = one.layout.size();
  const int pieces = one.pieces.columns;

  const int total = checked_product(levels, size, "The basis of a smooth for each level");
  std::vector<Entry> entries;
  const std::vector<Entry> own = one.entries();
  for (int level = 0; level < levels; ++level) {
    for (const auto& [row, column, piece, value] : own)
      entries.push_back({level * size + row, level * size + column, level * pieces + piece, value});
  }
  WeightedSum sum(total, levels * pieces, entries);
  TermLayout& layout = sum.layout;
  layout.constraints = kronecker(SparseMatrix::identity(levels), one.layout.constraints);
  layout.effects = kronecker(SparseMatrix::identity(levels), one.layout.effects);
  layout.refinable = one.layout.refinable;
  layout.notes = one.layout.notes;
  add_lines_of_levels(one.layout, labels, averages, layout);
  for (int level = 0; level < levels; ++level) {
    for (const int pin : one.layout.pins) layout.pins.push_back(level * size + pin);
    for (const Parameter& parameter : one.layout.parameters)
      layout.parameters.emplace_back(parameter).name += text("[", labels[level], "]");
  }
  sum.weigh = [weigh = one.weigh, count = one.layout.parameters.size(), levels, pieces](
                  std::span<const Dual> parameters, std::span<Dual> weights) {
    Dual result;
    for (std::size_t level = 0; std::cmp_less(level, levels); ++level) {
      result = result + weigh(parameters.subspan(level * count, count),
                              weights.subspan(level * pieces, pieces));
    }
    return result;
  };
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
