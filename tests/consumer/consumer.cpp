// Simulates data with the consumer's own Eigen, fits it on two threads at once, and prints the data
// and the results as JSON for same_as_python.py.

#include <filbert/errors.h>
#include <filbert/fit.h>
#include <filbert/terms.h>
#include <filbert/tree_model.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <future>
#include <iostream>
#include <utility>

namespace {

constexpr int kGroups = 30;
constexpr int kRows = 6 * kGroups;

void print(const char* name, const auto& values) {
  std::cout << '"' << name << "\": [";
  const char* separator = "";
  for (const auto value : values) std::cout << std::exchange(separator, ", ") << value;
  std::cout << "],\n";
}

std::vector<double> means_and_sds(const filbert::Model& model, filbert::Method method) {
  filbert::FitOptions options;
  options.method = method;
  std::vector<double> values;
  for (const filbert::Summary& row : filbert::fit(model, options).summary) {
    values.insert(values.end(), {row.mean, row.sd});
  }
  return values;
}

bool bad_input_is_an_exception() {
  try {
    filbert::make_family("no such family");
  } catch (const filbert::InputError&) {
    return true;
  }
  return false;
}

}  // namespace

int main() {
  // These instantiate the templates that the library's Eigen does, with another allocator.
  filbert::Random random(1);
  const auto normal = [&] { return random.normal(); };
  const Eigen::MatrixXd root = Eigen::MatrixXd::NullaryExpr(kGroups, kGroups, normal);
  const Eigen::MatrixXd covariance = root * root.transpose() / kGroups;
  const Eigen::VectorXd noise = Eigen::VectorXd::NullaryExpr(kGroups, normal);
  const Eigen::VectorXd effects = covariance.llt().matrixL() * noise;

  std::vector<int> group;
  std::vector<double> x;
  std::vector<filbert::Triplet> fixed;
  filbert::Response y;
  for (int row = 0; row < kRows; ++row) {
    group.push_back(row % kGroups);
    x.push_back(0.3 + random.normal());
    fixed.insert(fixed.end(), {{row, 0, 1}, {row, 1, x[row]}});
    y.values.push_back(std::floor(random.gamma(std::exp(1 + x[row] / 2 + effects[group[row]]))));
  }
  filbert::ModelSpec spec;
  spec.family = filbert::make_family("poisson");
  spec.fixed = filbert::SparseMatrix::from_triplets(kRows, 2, fixed);
  spec.coefficient_names = {"Intercept", "x"};
  spec.terms.push_back(
      {"group", filbert::terms::iid(kGroups), filbert::terms::level_design(group, kGroups)});
  const filbert::Model model(filbert::Design(spec), y);

  filbert::TreeData pairs;
  for (const int code : group) pairs.outcome.push_back(1 + code % 3);
  pairs.exposures.push_back({"x", x});
  const filbert::TreeModel tree({{-1, 0, 0, 0}, {0, 1, 1, 1}, {1, 1}, {1, 1}}, pairs);

  std::cout.precision(17);
  std::cout << "{\n";
  print("group", group);
  print("x", x);
  print("y", y.values);
  auto nested = std::async(std::launch::async, means_and_sds, model, filbert::Method::kNested);
  print("ml", means_and_sds(model, filbert::Method::kMl));
  print("nuts", means_and_sds(model, filbert::Method::kNuts));
  print("nested", nested.get());
  std::cout << "\"elbo\": " << tree.fit().elbo << "\n}\n";
  return bad_input_is_an_exception() ? 0 : 1;
}
