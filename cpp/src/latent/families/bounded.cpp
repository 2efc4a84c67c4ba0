#include "latent/families/bounded.h"

#include "filbert/errors.h"

namespace filbert {

void ResponseRows::refuse_rows(const char* problem, const std::vector<int>& rows) {
  if (!rows.empty()) throw RowError("response", problem, rows);
}

void check_order(const ResponseRows& rows) {
  rows.refuse("has an end that is not a number",
              [&](int row) { return std::isnan(rows.upper(row)) || std::isnan(rows.entry(row)); });
  rows.refuse("ends before it starts", [&](int row) {
    return rows.upper(row) < rows.value(row) || rows.value(row) < rows.entry(row);
  });
  rows.refuse("must stop after it starts", [&](int row) {
    return rows.entry(row) > -kOpenEnd && rows.value(row) == rows.entry(row);
  });
}

}  // namespace filbert
