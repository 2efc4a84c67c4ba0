// One design fitted to many responses. Treatment moves only the first ten of these genes.

#include <filbert/batch.h>
#include <filbert/terms.h>

#include <cstdlib>
#include <iostream>

int main() {
  constexpr int kDonors = 20;
  constexpr int kRows = 4 * kDonors;
  constexpr int kGenes = 200;
  std::vector<int> donor_of_row;
  std::vector<filbert::Triplet> fixed;
  for (int row = 0; row < kRows; ++row) {
    donor_of_row.push_back(row / 4);
    fixed.push_back({row, 0, 1});
    if (row % 2 == 1) fixed.push_back({row, 1, 1});
  }
  filbert::ModelSpec spec;
  spec.family = filbert::make_family("gaussian");
  spec.fixed = filbert::SparseMatrix::from_triplets(kRows, 2, fixed);
  spec.coefficient_names = {"Intercept", "treated"};
  spec.terms.push_back(
      {"donor", filbert::terms::iid(kDonors), filbert::terms::level_design(donor_of_row, kDonors)});

  // Threads call this at once, so each gene has a random stream of its own.
  const filbert::ResponseSource expression = [&](std::int64_t gene) {
    filbert::Random random(1, gene);
    std::vector<double> donors(kDonors);
    random.fill_normal(donors);
    filbert::Response response;
    for (int row = 0; row < kRows; ++row) {
      const double treatment = gene < 10 && row % 2 == 1 ? 1.5 : 0;
      response.values.push_back(treatment + donors[donor_of_row[row]] + random.normal());
    }
    return response;
  };

  filbert::BatchOptions options;
  options.fit.method = filbert::Method::kMl;
  std::vector<double> p_values;
  for (const auto& result : filbert::fit_many(filbert::Design(spec), kGenes, expression, options)) {
    if (!result.converged) {
      std::cerr << result.message << '\n';
      return EXIT_FAILURE;
    }
    p_values.push_back(result.summary[1].p_value);
  }
  const std::vector<double> q_values = filbert::q_values(p_values);
  for (int gene = 0; gene < kGenes; ++gene) {
    if (q_values[gene] < 0.05) std::cout << "gene " << gene << ": q = " << q_values[gene] << '\n';
  }
}
