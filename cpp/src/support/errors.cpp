#include "filbert/errors.h"

#include <utility>

#include "support/text.h"

namespace filbert {

RowError::RowError(std::string input, std::string problem, std::vector<int> rows)
    : InputError(text("The ", input, " ", problem, ": see row", rows.size() > 1 ? "s " : " ",
                      listed(rows), ".")),
      input(std::move(input)),
      problem(std::move(problem)),
      rows(std::move(rows)) {}

}  // namespace filbert
