#include "latent/baselines.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "filbert/errors.h"
#include "latent/families/cox.h"
#include "latent/structure.h"
#include "support/text.h"

namespace filbert {
namespace {

// A row of one stratum's columns: a weighted sum of the log baseline at two steps.
class BaselineRow {
 public:
  void add(BaselineSteps::Place place, double sign) {
    add(place.knot, sign * (1 - place.share));
    add(place.knot + 1, sign * place.share);
  }
  // Knots come in rising order, but for those that are there already.
  void add(int knot, double value) {
    int place = 0;
    while (place < size_ && entries_[place].knot != knot) ++place;
    if (place == size_) entries_[size_++].knot = knot;
    entries_[place].value += value;
  }
  void append(int first_column, SparseMatrix& matrix) const {
    for (const auto& [knot, value] : std::span(entries_).first(size_)) {
      if (value == 0) continue;
      matrix.indices.push_back(first_column + knot);
      matrix.values.push_back(value);
    }
  }

 private:
  struct Entry {
    int knot;
    double value;
  };

  std::array<Entry, 4> entries_{};
  int size_ = 0;
};

// The predictors are described with CoxFamily.
BaselineRow baseline_row(const BaselineSteps& steps, const Spell& spell, int predictor) {
  BaselineRow row;
  const BaselineSteps::Place exit = steps.places[std::max(spell.exit, 0)];
  if (predictor == 0) row.add(exit, 1);
  if (predictor == 1 && spell.event && spell.exit > 0) {
    row.add(exit.knot, -1);
    row.add(exit.knot + 1, 1);
  }
  if (predictor == 2 && spell.entry >= 0) {
    row.add(steps.places[spell.entry], -1);
    row.add(exit, 1);
  }
  return row;
}

int first_baseline_column(const ModelPart& part) {
  return part.predictors[0].first_coefficient + part.predictors[0].coefficients;
}

}  // namespace

std::vector<ColumnRange> baseline_columns(const ModelPart& part) {
  std::vector<ColumnRange> all;
  const CoxFamily* cox = as_cox(*part.family);
  if (cox == nullptr) return all;
  for (const BaselineSteps& steps : cox->risk_sets().strata) {
    all.push_back({first_baseline_column(part) + steps.first_coefficient,
                   static_cast<int>(steps.knots.size())});
  }
  return all;
}

bool is_baseline(const ModelSpec& spec, int column) {
  return std::ranges::any_of(spec.parts, [&](const ModelPart& part) {
    const int place = column - first_baseline_column(part);
    return as_cox(*part.family) != nullptr && place >= 0 &&
           place < std::ssize(part.family->traits().parameters);
  });
}

void check_varies_within_strata(const ModelSpec& spec, const CoxFamily& family) {
  const SparseMatrix& x = spec.fixed;
  std::set<int> constant;
  for (int column = 0; column < x.columns; ++column) constant.insert(column);
  const auto compare = [&](int row, int other) {
    for (int at = x.starts[row]; at < x.starts[row + 1]; ++at) {
      const int found = x.find(other, x.indices[at]);
      if (x.values[at] != (found < 0 ? 0 : x.values[found])) constant.erase(x.indices[at]);
    }
  };
  std::vector<int> first_rows(family.risk_sets().strata.size(), -1);
  for (int row = 0; row < x.rows && !constant.empty(); ++row) {
    const Spell& spell = family.risk_sets().spells[row];
    if (spell.exit <= spell.entry) continue;
    int& first = first_rows[spell.stratum];
    if (first < 0) first = row;
    compare(row, first);
    compare(first, row);
  }
  std::vector<std::string> names;
  for (const int column : constant) {
    // A column of zeros is an empty level, which is aliased as in any model.
    const auto is_set = [&](int row) { return row >= 0 && x.find(row, column) >= 0; };
    if (std::ranges::any_of(first_rows, is_set))
      names.push_back(text("'", spec.coefficient_names[column], "'"));
  }
  if (names.empty()) return;
  throw InputError(
      text("A Cox baseline takes up whatever is the same for all rows of its stratum, "
           "so there is no estimate for ",
           listed(names), ". Leave that out of the model."));
}

ModelSpec with_baselines(ModelSpec spec) {
  const SparseMatrix old = std::exchange(spec.fixed, {});
  SparseMatrix& result = spec.fixed;
  result.columns = old.columns;
  result.starts.reserve(old.starts.size());
  result.indices.reserve(old.indices.size() + 2 * old.starts.size());
  result.values.reserve(result.indices.capacity());
  for (const ModelPart& part : spec.parts) {
    const CoxFamily* cox = as_cox(*part.family);
    const int first = cox != nullptr ? first_baseline_column(part) : old.columns;
    for (int predictor = 0; predictor < std::ssize(part.predictors); ++predictor) {
      for (int i = 0; i < part.rows; ++i, ++result.rows) {
        for (int at = old.starts[result.rows]; at < old.starts[result.rows + 1]; ++at) {
          if (old.indices[at] >= first) break;
          result.indices.push_back(old.indices[at]);
          result.values.push_back(old.values[at]);
        }
        if (cox != nullptr) {
          const Spell& spell = cox->risk_sets().spells[i];
          const BaselineSteps& steps = cox->risk_sets().strata[spell.stratum];
          baseline_row(steps, spell, predictor).append(first + steps.first_coefficient, result);
        }
        result.starts.push_back(static_cast<int>(result.indices.size()));
      }
    }
  }
  return spec;
}

Design with_baselines_for(Design design, const Response& response) {
  std::optional<ModelSpec> changed;
  const ModelSpec& spec = design.spec();
  int first_response = 0;
  int first_row = 0;
  for (std::size_t k = 0; k < spec.parts.size(); ++k) {
    const ModelPart& part = spec.parts[k];
    const ResponseRows rows{response, first_response, part.rows};
    if (const CoxFamily* cox = as_cox(*part.family); cox != nullptr && !cox->is_made_from(rows)) {
      if (!changed) changed = spec;
      const std::span weights = spec.weights;
      changed->parts[k].family =
          cox->remade(rows, weights.empty() ? weights : weights.subspan(first_row, part.rows));
    }
    first_response += part.rows;
    first_row += part.rows * static_cast<int>(part.predictors.size());
  }
  if (!changed) return design;
  changed->ordering = design.structure().same_ordering();
  return Design(with_baselines(std::move(*changed)));
}

}  // namespace filbert
