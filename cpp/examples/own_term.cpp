// A term of your own: independent effects whose variances are sd^2 over known sizes.
//
// filbert::terms::gmrf builds a term from a function that returns a precision matrix. Deriving from
// Term, as here, takes more lines and makes each evaluation cheaper.

#include <filbert/fit.h>
#include <filbert/terms.h>

#include <cmath>
#include <utility>

#include "report.h"

namespace {

class SizedPrecision : public filbert::Precision {
 public:
  explicit SizedPrecision(std::span<const double> sizes) : sizes_(sizes) {}

  bool fill(std::span<const double> parameters, std::span<double> values,
            std::span<double> /*mean*/) override {
    sd_ = parameters[0];
    for (std::size_t i = 0; i < sizes_.size(); ++i) values[i] = entry(i);
    return sd_ > 0;
  }

  double log_determinant(std::span<double> gradient) override {
    double sum = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) sum += std::log(entry(i));
    if (!gradient.empty()) gradient[0] -= 2 * static_cast<double>(sizes_.size()) / sd_;
    return sum;
  }

  void pullback(std::span<const double> values_adjoint, std::span<const double> /*mean_adjoint*/,
                std::span<double> gradient) override {
    if (gradient.empty()) return;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      gradient[0] -= 2 * values_adjoint[i] * entry(i) / sd_;
    }
  }

 private:
  [[nodiscard]] double entry(std::size_t i) const { return sizes_[i] / (sd_ * sd_); }

  std::span<const double> sizes_;
  double sd_ = 1;
};

class SizedEffects : public filbert::Term {
 public:
  explicit SizedEffects(std::vector<double> sizes) : sizes_(std::move(sizes)) {
    const int count = static_cast<int>(sizes_.size());
    layout_.parameters = {{.name = "sd", .prior = filbert::Prior::exponential(1)}};
    layout_.pattern = layout_.effects = filbert::SparseMatrix::identity(count);
    layout_.constraints = filbert::SparseMatrix::zero(0, count);
    layout_.lines = filbert::SparseMatrix::zero(count, 0);
  }

  [[nodiscard]] const filbert::TermLayout& layout() const override { return layout_; }
  [[nodiscard]] std::unique_ptr<filbert::Precision> precision() const override {
    return std::make_unique<SizedPrecision>(sizes_);
  }

 private:
  std::vector<double> sizes_;
  filbert::TermLayout layout_;
};

}  // namespace

int main() {
  constexpr int kHerds = 80;
  constexpr int kRowsPerHerd = 5;
  filbert::Random random(1);
  std::vector<double> sizes;
  std::vector<int> herd_of_row;
  filbert::Response yields;
  for (int herd = 0; herd < kHerds; ++herd) {
    sizes.push_back(1 + herd % 9);
    const double effect = 2 * random.normal() / std::sqrt(sizes.back());
    for (int row = 0; row < kRowsPerHerd; ++row) {
      herd_of_row.push_back(herd);
      yields.values.push_back(10 + effect + 0.5 * random.normal());
    }
  }

  filbert::ModelSpec spec;
  spec.family = filbert::make_family("gaussian");
  spec.fixed = filbert::terms::level_design(std::vector<int>(herd_of_row.size()), 1);
  spec.coefficient_names = {"Intercept"};
  spec.terms.push_back({"herd", std::make_shared<SizedEffects>(sizes),
                        filbert::terms::level_design(herd_of_row, kHerds)});
  return report(filbert::fit(filbert::Model(filbert::Design(spec), yields)));
}
