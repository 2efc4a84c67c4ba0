#include <array>
#include <optional>
#include <string>
#include <utility>

#include "bindings.h"
#include "conversions.h"
#include "filbert/tree_model.h"

// States and results cross as dicts of flat arrays, which Python shapes and labels.

namespace filbert::bindings {
namespace {

constexpr std::array kStateFields{
    std::pair{"inclusion", &TreeState::inclusion},
    std::pair{"slab_mean", &TreeState::slab_mean},
    std::pair{"slab_cov", &TreeState::slab_cov},
    std::pair{"spike_var", &TreeState::spike_var},
    std::pair{"covariate_mean", &TreeState::covariate_mean},
    std::pair{"covariate_cov", &TreeState::covariate_cov},
    std::pair{"a", &TreeState::a},
    std::pair{"b", &TreeState::b},
    std::pair{"tau", &TreeState::tau},
    std::pair{"omega", &TreeState::omega},
};

constexpr std::array kEffectFields{
    std::pair{"exposure_mean", &TreeEffects::exposure_mean},
    std::pair{"exposure_cov", &TreeEffects::exposure_cov},
    std::pair{"covariate_mean", &TreeEffects::covariate_mean},
    std::pair{"covariate_variance", &TreeEffects::covariate_variance},
};

constexpr std::array kUpdateFields{
    std::pair{"eta", &TreeUpdate::eta},
    std::pair{"g_eta", &TreeUpdate::g_eta},
    std::pair{"tau", &TreeUpdate::tau},
    std::pair{"omega", &TreeUpdate::omega},
};

template <typename Struct, typename Fields>
py::dict take_arrays(Struct& from, const Fields& fields) {
  py::dict arrays;
  for (const auto& [name, field] : fields) arrays[name] = as_array(std::move(from.*field));
  return arrays;
}

TreeState as_tree_state(const py::dict& arrays) {
  TreeState state;
  for (const auto& [name, field] : kStateFields) {
    state.*field = as_vector(Array<double>(arrays[name]));
  }
  return state;
}

// Float64 arrays with a positive stride, which are not copied.
using NamedColumns = std::vector<std::pair<std::string, py::array_t<double>>>;

std::vector<TreeColumn> as_tree_columns(const NamedColumns& named) {
  std::vector<TreeColumn> columns;
  for (const auto& [name, values] : named) {
    const auto rows = static_cast<std::size_t>(values.size());
    const std::size_t stride = rows > 1 ? values.strides(0) / sizeof(double) : 1;
    columns.push_back({name, {values.data(), rows == 0 ? 0 : (rows - 1) * stride + 1}, stride});
  }
  return columns;
}

// Empties `sets`, so that the model's copy of them is the only one.
TreeModel make_tree_model(const Array<int>& parent, const Array<int>& level, std::vector<double> a,
                          std::vector<double> b, TreeData& sets, const NamedColumns& exposures,
                          const NamedColumns& covariates, const Array<std::uint8_t>& event,
                          const Array<double>& counts, bool standardize) {
  OutcomeTree tree{as_vector(parent), as_vector(level), std::move(a), std::move(b)};
  TreeData data{std::move(sets.outcome),     std::move(sets.controls), as_tree_columns(exposures),
                as_tree_columns(covariates), as_span(event),           standardize,
                std::move(sets.cases),       as_span(counts)};
  const py::gil_scoped_release release;
  return {std::move(tree), std::move(data)};
}

py::dict fit_tree(const TreeModel& model, const RunOptions& run, std::optional<int> restarts,
                  const std::optional<py::dict>& init, double tol, int max_iter,
                  std::vector<double> tau, std::vector<double> omega, bool update_hyper,
                  std::optional<int> draws) {
  TreeOptions options{run,          restarts, {}, tol, max_iter, std::move(tau), std::move(omega),
                      update_hyper, draws};
  if (init) options.init = as_tree_state(*init);
  TreeFit fit = without_gil([&] { return model.fit(options); });
  py::dict result;
  result["variational"] = take_arrays(fit.variational, kStateFields);
  result["elbo"] = fit.elbo;
  result["elbo_trace"] = as_array(std::move(fit.elbo_trace));
  result["restarts"] = as_array(std::move(fit.restart_elbos));
  result["findings"] = fit.findings;
  result["selected"] = as_array(std::move(fit.selected));
  result["group"] = as_array(std::move(fit.group));
  result["bayes"] = take_arrays(fit.group_bayes, kEffectFields);
  result["ml"] = take_arrays(fit.group_ml, kEffectFields);
  result["effects"] = take_arrays(fit.effects, kEffectFields);
  result["scatter"] = py::dict(py::arg("probability") = fit.scatter.probability,
                               py::arg("sd") = as_array(std::move(fit.scatter.sd)));
  result["inclusion"] = as_array(std::move(fit.inclusion));
  result["groupings"] = as_array(std::move(fit.groupings));
  return result;
}

py::dict update_tree(const TreeModel& model, const py::dict& arrays, bool update_hyper,
                     const RunOptions& run) {
  const TreeState state = as_tree_state(arrays);
  TreeUpdate update = without_gil([&] { return model.update(state, update_hyper, run); });
  py::dict result = take_arrays(update, kUpdateFields);
  result["elbo"] = update.elbo;
  return result;
}

}  // namespace

void bind_tree(py::module_& module) {
  py::class_<TreeData>(module, "MatchedSets")
      .def(py::init(
          [](const Array<int>& outcome, const Array<int>& controls, const Array<int>& cases) {
            return TreeData{
                as_vector(outcome), as_vector(controls), {}, {}, {}, true, as_vector(cases), {}};
          }));
  py::class_<TreeModel>(module, "TreeModel")
      .def(py::init(&make_tree_model))
      .def("fit", &fit_tree, py::arg("run"), py::arg("restarts"), py::arg("init"), py::arg("tol"),
           py::arg("max_iter"), py::arg("tau"), py::arg("omega"), py::arg("update_hyper"),
           py::arg("draws"))
      .def("update", &update_tree)
      .def("outcome", [](const TreeModel& model) { return as_array(model.outcome()); })
      .def("controls", [](const TreeModel& model) { return as_array(model.controls()); })
      .def("cases", [](const TreeModel& model) { return as_array(model.cases()); })
      .def("counts", [](const TreeModel& model) { return as_array(model.counts()); })
      .def("set_counts", [](const TreeModel& model) { return as_array(model.set_counts()); })
      .def("names", &TreeModel::names)
      .def("centre", [](const TreeModel& model) { return as_array(model.centre()); })
      .def("scale", [](const TreeModel& model) { return as_array(model.scale()); })
      .def("differences", [](const TreeModel& model) { return as_array(model.differences()); });
  module.def("same_group", [](const Array<int>& parent, const Array<std::uint8_t>& groupings,
                              const Array<int>& nodes, const RunOptions& run) {
    return as_array(without_gil(
        [&] { return same_group(as_span(parent), as_span(groupings), as_span(nodes), run); }));
  });
}

}  // namespace filbert::bindings
