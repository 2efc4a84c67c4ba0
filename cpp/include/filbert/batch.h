#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "filbert/fit.h"
#include "filbert/hypotheses.h"
#include "filbert/model.h"
#include "filbert/summary.h"

// Fitting one design to many responses.

namespace filbert {

struct BatchOptions {
  // Every response is fitted with these, the seed included, so each result is that of
  // fit(Model(design, response), fit). The threads and the progress belong to the whole batch.
  FitOptions fit;
  std::vector<std::vector<double>> contrasts;  // each has a weight for every coefficient
  std::vector<int> effects;  // the terms to summarise, by their positions in ModelSpec::terms
  // An exception from one fit is that response's result, unless this is set and returns true.
  std::function<bool(const std::exception&)> ends_batch;
  double level = kDefaultLevel;             // of all intervals
  std::vector<Hypothesis> hypotheses = {};  // NOLINT(readability-redundant-member-init): for kMl
};

// What is kept of one fit.
struct BatchResult {
  // Fit::summary, then the contrasts, then each chosen term's effects. Empty if the fit failed.
  std::vector<Summary> summary;
  bool converged = false;
  std::string message;  // the findings, or why the fit failed
  double log_evidence = Fit::kNone;
  double log_likelihood = Fit::kNone;
  double seconds = 0;
  std::vector<Test> tests;  // one for each hypothesis, unless the fit failed
};

// Fit::names, which are the same for every response.
std::vector<std::string> summary_names(const Design& design);

// Gives the response at a position. Several threads call it at once.
using ResponseSource = std::function<Response(std::int64_t)>;

// Fits responses 0 to count - 1, and holds only as many at a time as there are threads.
std::vector<BatchResult> fit_many(const Design& design, std::int64_t count,
                                  const ResponseSource& source, const BatchOptions& options);

// The false discovery rates of Benjamini and Hochberg. A NaN stays NaN, and is not a test.
std::vector<double> q_values(std::span<const double> p_values);

}  // namespace filbert
