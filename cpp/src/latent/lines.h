#pragma once

#include <span>
#include <string>
#include <vector>

#include "filbert/model.h"

namespace filbert {

// The lines of the terms that become coefficients. A line that X and earlier lines already span
// does not, since the data could not tell it from those.
struct KeptLines {
  // `boundaries` are as for FixedRows.
  KeptLines(const ModelSpec& spec, std::span<const int> boundaries);

  std::vector<std::string> names;              // of the kept ones, whose coefficients follow X's
  SparseMatrix columns;                        // rows of data by the kept ones
  SparseMatrix effects;                        // all terms' effects by all coefficients
  std::vector<std::vector<int>> coefficients;  // by term and line; -1 if it is not kept
  std::vector<std::string> notes;              // on lines that went to another term
};

}  // namespace filbert
