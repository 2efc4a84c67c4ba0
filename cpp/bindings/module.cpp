#include "bindings.h"

PYBIND11_MODULE(FILBERT_MODULE, module) {
  using namespace filbert::bindings;
  bind_support(module);
  bind_tree(module);
  bind_values(module);
  bind_families(module);
  bind_terms(module);
  bind_smooths(module);
  bind_model(module);
  bind_prediction(module);
  bind_fit(module);
  bind_hypotheses(module);
  bind_batch(module);
}
