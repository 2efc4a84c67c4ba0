#include "filbert/batch.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "filbert/errors.h"
#include "inference/hypotheses/contrasts.h"
#include "inference/ml/separated.h"
#include "latent/priors/hyperparameters.h"
#include "latent/problem.h"
#include "latent/structure.h"
#include "support/interval.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/text.h"

namespace filbert {
namespace {

// A mistake in the options would otherwise be reported once for every response.
void check_batch(const Design& design, std::int64_t count, const BatchOptions& options) {
  if (count < 0) throw InputError(text("The number of responses must not be negative: ", count));
  [[maybe_unused]] const Interval checked(options.level);
  const std::size_t coefficients = design.coefficient_names().size();
  for (const auto& weights : options.contrasts) {
    if (weights.size() != coefficients) {
      throw InputError(
          text("A contrast has ", weights.size(), " weights for ", coefficients, " coefficients."));
    }
  }
  for (const Hypothesis& hypothesis : options.hypotheses)
    check_hypothesis(design, options.fit.method, hypothesis);
  for (const int term : options.effects) {
    if (term < 0 || std::cmp_greater_equal(term, design.spec().terms.size())) {
      throw InputError(text("effects asks for term ", term, ", which the model does not have."));
    }
  }
}

using ContrastOf = std::function<Summary(std::span<const double> weights)>;
using TestOf = std::function<Test(const Hypothesis&)>;

BatchResult condense_fit(const Design& design, const Fit& fitted, const ContrastOf& contrast_of,
                         const TestOf& test_of, const BatchOptions& options) {
  BatchResult result;
  result.summary = fitted.summary;
  std::vector<Finding> findings = fitted.findings;
  for (const auto& weights : options.contrasts) {
    try {
      result.summary.push_back(contrast_of(weights));
    } catch (const InputError& error) {  // this response's missing rows can leave it undetermined
      result.summary.emplace_back();
      findings.push_back({error.what(), true});
    }
  }
  for (const Hypothesis& hypothesis : options.hypotheses) {
    try {
      result.tests.push_back(test_of(hypothesis));
    } catch (const FitError& error) {  // the rest of the fit stands
      result.tests.push_back({.df = Fit::kNone});
      findings.push_back({error.what(), true});
    }
  }
  for (const int term : options.effects) {
    const std::vector<Summary> effects =
        summarise_effects(design, fitted, term, {.threads = 1, .progress = {}}, options.level);
    result.summary.insert(result.summary.end(), effects.begin(), effects.end());
  }
  for (const Finding& finding : findings) {
    result.message += (result.message.empty() ? "" : " ") + finding.message;
  }
  result.converged = std::ranges::none_of(findings, &Finding::serious);
  result.log_evidence = fitted.log_evidence;
  result.log_likelihood = fitted.log_likelihood;
  return result;
}

// Where even the limit of a separated fit has no answer, the plain fit says why.
std::optional<BatchResult> fit_separated(const Model& model, const FitOptions& own,
                                         const BatchOptions& options) {
  const Problem& problem = model.problem();
  // Where a response has more than one predictor or factor, no limit fits its row perfectly.
  const bool plain_rows = !problem.layout.coupled() && problem.layout.strata.empty() &&
                          problem.layout.factors.size() == model.design().spec().parts.size();
  if (own.method != Method::kMl || !problem.plain.separating || !plain_rows) return std::nullopt;
  try {
    const SeparatedFit separated(model, own, options.level);
    const auto contrast_of = [&](auto weights) { return separated.contrast(weights); };
    const auto test_of = [&](const Hypothesis& hypothesis) { return separated.test(hypothesis); };
    return condense_fit(model.design(), separated.fit(), contrast_of, test_of, options);
  } catch (const FitError&) {
    return std::nullopt;
  }
}

BatchResult fit_response(const Design& design, Response response, const BatchOptions& options,
                         int threads, Progress& progress) {
  bool cancelled = false;
  FitOptions own = options.fit;
  own.summarise_effects = !options.effects.empty();
  own.run.threads = threads;
  own.run.progress = [&](std::string_view, std::int64_t, std::int64_t) {
    cancelled = true;  // and it stays so if the next line throws
    progress.advance(0);
    cancelled = false;
  };
  try {
    const Model model(design, std::move(response));
    if (auto separated = fit_separated(model, own, options)) return std::move(*separated);
    Fit fitted = fit(model, own);
    fitted.summary = summarise(model, fitted, options.level, own);
    const auto contrast_of = [&](auto weights) { return contrast(fitted, weights, options.level); };
    const auto test_of = [&](const Hypothesis& each) { return test(model, fitted, each, own); };
    return condense_fit(design, fitted, contrast_of, test_of, options);
  } catch (const std::exception& error) {
    if (cancelled || (options.ends_batch && options.ends_batch(error))) throw;
    BatchResult failure;
    failure.message = error.what();
    return failure;
  }
}

}  // namespace

std::vector<std::string> summary_names(const Design& design) {
  const Design::Structure& structure = design.structure();
  const Hyperparameters hyper(structure.parameters, structure.parameter_priors);
  std::vector<std::string> names = design.coefficient_names();
  for (const int free : hyper.free()) names.push_back(design.parameter_names()[free]);
  return names;
}

std::vector<BatchResult> fit_many(const Design& design, std::int64_t count,
                                  const ResponseSource& source, const BatchOptions& options) {
  using Clock = std::chrono::steady_clock;
  check_batch(design, count, options);
  const int threads = resolve_threads(options.fit.run.threads);
  const int threads_each = count == 1 ? threads : 1;

  std::vector<BatchResult> results(count);
  Progress progress(options.fit.run.progress);
  progress.begin("Fitting", count);
  progress.run(count, threads, [&](std::int64_t task, int /*worker*/) {
    const auto start = Clock::now();
    results[task] = fit_response(design, source(task), options, threads_each, progress);
    results[task].seconds = std::chrono::duration<double>(Clock::now() - start).count();
    progress.advance();
  });
  return results;
}

std::vector<double> q_values(std::span<const double> p_values) {
  std::vector<std::size_t> tests;
  for (std::size_t i = 0; i < p_values.size(); ++i) {
    if (!std::isnan(p_values[i])) tests.push_back(i);
  }
  std::ranges::sort(tests, {}, [&](std::size_t i) { return p_values[i]; });

  std::vector<double> rates(p_values.begin(), p_values.end());
  double least = 1;
  for (std::size_t rank = tests.size(); rank > 0; --rank) {
    double& rate = rates[tests[rank - 1]];
    least = std::min(least, rate * static_cast<double>(tests.size()) / static_cast<double>(rank));
    rate = least;
  }
  return rates;
}

}  // namespace filbert
