#include "filbert/fit.h"
#include "filbert/side_by_side.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "bindings.h"
#include "filbert/errors.h"
#include "records.h"

namespace filbert::bindings {

template <>
struct Crossing<Method> {
  static constexpr std::array<std::string_view, 5> kNames{"nuts", "nested", "mode", "ml", "prior"};

  static py::object show(Method method, py::handle /*owner*/) {
    return py::cast(kNames.at(static_cast<std::size_t>(method)));
  }
  static Method take(py::handle name) {
    const auto* found = std::ranges::find(kNames, name.cast<std::string>());
    if (found == kNames.end()) throw InputError("Unknown method " + name.cast<std::string>());
    return static_cast<Method>(found - kNames.begin());
  }
};

// A list of (message, serious).
template <>
struct Crossing<std::vector<Finding>> {
  static py::object show(const std::vector<Finding>& findings, py::handle /*owner*/) {
    py::list pairs;
    for (const auto& [message, serious] : findings) pairs.append(py::make_tuple(message, serious));
    return pairs;
  }
  static std::vector<Finding> take(py::handle pairs) {
    std::vector<Finding> findings;
    for (const py::handle pair : pairs) {
      auto [message, serious] = pair.cast<std::pair<std::string, bool>>();
      findings.push_back({std::move(message), serious});
    }
    return findings;
  }
};

// A dict with an array for each member.
template <>
struct Crossing<std::vector<NutsStats>> {
  static void each_member(const auto& visit) {
    visit("lp", &NutsStats::lp);
    visit("acceptance_rate", &NutsStats::acceptance_rate);
    visit("step_size", &NutsStats::step_size);
    visit("tree_depth", &NutsStats::tree_depth);
    visit("n_steps", &NutsStats::n_steps);
    visit("diverging", &NutsStats::diverging);
    visit("energy", &NutsStats::energy);
    visit("reached_max_treedepth", &NutsStats::reached_max_treedepth);
  }
  static py::object show(const std::vector<NutsStats>& stats, py::handle /*owner*/) {
    py::dict columns;
    each_member([&]<typename T>(const char* name, T NutsStats::* member) {
      Array<T> column(std::ssize(stats));
      std::ranges::transform(stats, column.mutable_data(), member);
      columns[name] = column;
    });
    return columns;
  }
  static std::vector<NutsStats> take(py::handle columns) {
    std::vector<NutsStats> stats(py::len(columns["lp"]));
    each_member([&]<typename T>(const char* name, T NutsStats::* member) {
      const auto column = columns[name].cast<Array<T>>();
      for (std::size_t i = 0; i < stats.size(); ++i) stats[i].*member = column.at(i);
    });
    return stats;
  }
};

namespace {

using Summaries = Crossing<std::vector<Summary>>;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_fit_options(py::module_& module) {
  bind_record(module, "NewtonOptions", Field("newton_tol", &NewtonOptions::tolerance),
              Field("newton_max_iter", &NewtonOptions::max_iterations));
  using O = FitOptions;
  bind_record(module, "FitOptions", Field("method", &O::method), Field("run", &O::run),
              Field("summarise_effects", &O::summarise_effects), Field("draws", &O::draws),
              Field("chains", &O::chains), Field("warmup", &O::warmup), Field("exact", &O::exact),
              Field("target_accept", &O::target_accept), Field("max_depth", &O::max_depth),
              Field("step_size", &O::step_size), Field("latent_bytes", &O::latent_bytes),
              Field("reml", &O::reml), Field("intervals", &O::intervals),
              Field("newton", &O::newton));
}

void bind_fit_records(py::module_& module) {
  bind_record(module, "Draws", Field("chains", &Draws::chains), Field("count", &Draws::count),
              Field("thinning", &Draws::thinning), Field("coefficients", &Draws::coefficients),
              Field("parameters", &Draws::parameters), Field("latent", &Draws::latent),
              Field("undetermined", &Draws::undetermined))
      .def_property_readonly("kept", &Draws::kept);
  bind_record(module, "Pilot", Field("mode", &Pilot::mode), Field("covariance", &Pilot::covariance),
              Field("inverse_metric", &Pilot::inverse_metric),
              Field("evaluations", &Pilot::evaluations));
  using R = SearchReport;
  bind_record(module, "SearchReport", Field("heights", &R::heights), Field("masses", &R::masses),
              Field("places", &R::places), Field("starts", &R::starts),
              Field("start_modes", &R::start_modes),
              Field("start_evaluations", &R::start_evaluations), Field("choices", &R::choices));
  using E = EffectMarginals;
  bind_record(module, "EffectMarginals", Field("weights", &E::weights), Field("mean", &E::mean),
              Field("sd", &E::sd), Field("skewness", &E::skewness));
  using A = Approximation;
  bind_record(
      module, "Approximation", Field("points", &A::points), Field("weights", &A::weights),
      Field("samples", &A::samples), Field("coefficients", &A::coefficients),
      Field("parameters", &A::parameters), Field("latent", &A::latent), Field("modes", &A::modes),
      Field("point_modes", &A::point_modes), Field("undetermined", &A::undetermined),
      Field("coefficient_marginals", &A::coefficient_marginals), Field("quantiles", &A::quantiles));
  bind_record(module, "Peak", Field("anchor", &Peak::anchor), Field("point", &Peak::point),
              Field("curvature", &Peak::curvature), Field("height", &Peak::height),
              Field("lacks_intervals", &Peak::lacks_intervals));
  using S = SmallSample;
  bind_record(module, "SmallSample", Field("covariance", &S::covariance),
              Field("covariance_slopes", &S::covariance_slopes),
              Field("theta_covariance", &S::theta_covariance), Field("step", &S::step),
              Field("inflation", &S::inflation));
  bind_record(module, "Fit", Field("method", &Fit::method), Field("exact", &Fit::exact),
              Field("reml", &Fit::reml), Field("names", &Fit::names),
              Field("summary", &Fit::summary), Field("covariance", &Fit::covariance),
              Field("findings", &Fit::findings), Field("pilot", &Fit::pilot),
              Field("search", &Fit::search), Field("log_evidence", &Fit::log_evidence),
              Field("log_evidence_error", &Fit::log_evidence_error),
              Field("log_likelihood", &Fit::log_likelihood), Field("aic", &Fit::aic),
              Field("bic", &Fit::bic), Field("draws", &Fit::draws), Field("stats", &Fit::stats),
              Field("effect_marginals", &Fit::effect_marginals),
              Field("approximation", &Fit::approximation),
              Field("small_sample", &Fit::small_sample), Field("peak", &Fit::peak))
      .def_property_readonly("converged", &Fit::converged);
}

// Chain, kept draw, effect.
std::vector<double> effects_of_draws(const Design& design, const Draws& draws, int term) {
  const std::size_t effects = design.spec().terms.at(term).design.columns;
  const std::size_t coefficients = design.coefficient_names().size();
  const std::size_t kept = draws.kept();
  const std::size_t total = kept * draws.chains;
  const std::size_t latent = draws.latent.size() / total;
  std::vector<double> values(total * effects);
  for (std::size_t k = 0; k < total; ++k) {
    const std::size_t draw = (k / kept * draws.count) + (k % kept * draws.thinning);
    term_effects(design, term, std::span(draws.latent).subspan(k * latent, latent),
                 std::span(draws.coefficients).subspan(draw * coefficients, coefficients),
                 std::span(values).subspan(k * effects, effects));
  }
  return values;
}

}  // namespace

void bind_fit(py::module_& module) {
  bind_fit_options(module);
  bind_fit_records(module);
  module.def("fit", &fit, WithoutGil());
  module.def("with_intervals", &with_intervals, WithoutGil());
  module.def("make_draws", &make_draws, WithoutGil());
  using Pieces = const std::vector<Model>&;
  module.def(
      "fits_side_by_side",
      py::overload_cast<const Model&, Pieces, const std::vector<const Fit*>&>(&side_by_side));
  module.def(
      "draws_side_by_side",
      py::overload_cast<const Model&, Pieces, const std::vector<const Draws*>&>(&side_by_side));
  module.def("summarise_effects", [](const Design& design, const Fit& fitted, int term,
                                     const RunOptions& run, double level) {
    return Summaries::show(
        without_gil([&] { return summarise_effects(design, fitted, term, run, level); }));
  });
  module.def(
      "contrast",
      [](const Fit& fitted, const Array<double>& weights, double level) {
        return Summaries::show({contrast(fitted, as_span(weights), level)});
      },
      py::arg("fit"), py::arg("weights"), py::arg("level") = kDefaultLevel);
  module.def("summarise", [](const Model& model, const Fit& fitted, double level,
                             const FitOptions& options) {
    return Summaries::show(without_gil([&] { return summarise(model, fitted, level, options); }));
  });
  // A row of `values` has the chains of one quantity. With 0 chains its draws are independent.
  module.def("summarise_draws", [](const Array<double>& values, int chains, double level) {
    std::vector<double> draws = as_vector(values);
    std::vector<Summary> rows(values.shape(0));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto own = std::span(draws).subspan(row * values.shape(1), values.shape(1));
      rows[row] = chains > 0 ? summarise_chains(own, chains, level) : summarise_draws(own, level);
    }
    return Summaries::show(rows);
  });
  module.def("effect_draws", [](const Design& design, const Draws& draws, int term) {
    return as_array(without_gil([&] { return effects_of_draws(design, draws, term); }));
  });
}

}  // namespace filbert::bindings
