// NUTS alone, on a banana: x ~ Normal(0, 1), and y given x ~ Normal(x^2 / 2, 1).

#include <filbert/nuts.h>

#include <iostream>

namespace {

class Banana : public filbert::Density {
 public:
  double log_density(std::span<const double> position, std::span<double> gradient) override {
    const double x = position[0];
    const double residual = position[1] - x * x / 2;
    gradient[0] = residual * x - x;
    gradient[1] = -residual;
    return -(x * x + residual * residual) / 2;
  }
};

}  // namespace

int main() {
  filbert::NutsOptions options;
  options.run.seed = 1;
  options.target_accept = 0.9;
  const filbert::NutsSample sample =
      filbert::sample_nuts(2, [] { return std::make_unique<Banana>(); }, options);
  for (const filbert::Summary& row : sample.summary) {
    std::cout << "mean " << row.mean << ", sd " << row.sd << ", ESS " << row.ess_bulk << ", R-hat "
              << row.r_hat << '\n';
  }
}
