#include "inference/laplace_check.h"

#include <cmath>

#include "filbert/random.h"
#include "support/text.h"

// With c the covariance of eta and v its diagonal, the next term of log p(y | theta) is
//
//     sum(l'''' v^2) / 8 + sum_ij(l'''_i v_i c_ij l'''_j v_j) / 8 + sum_ij(l'''_i l'''_j c_ij^3) /
//     12

namespace filbert {
namespace {

// Terms this small cannot tilt the posterior visibly.
constexpr double kNegligibleError = 0.15;
// A bias is reported when it is large beside the uncertainty, and is serious if it also changes the
// hyperparameter by this much on its unconstrained scale: about 5% of a standard deviation's value.
constexpr double kVisibleBias = 0.5;
constexpr double kMaterialBias = 0.05;

}  // namespace

double LaplaceCheck::own_row_terms(double& magnitude) const {
  Laplace& laplace = job_.laplace;
  const Vector& third = laplace.mode().third;
  const Vector& variances = laplace.row_variances();
  const double step = 1e-4 * job_.problem.observed.scale;
  const Vector moved = laplace.mode().eta.array() + step;
  Vector fourth(third.size());
  laplace.finder.likelihood.kernel(as_span(moved), laplace.finder.prior.family_parameters(),
                                   {{}, {}, {}, as_span(fourth)});
  const double quartic = (fourth - third).dot(variances.cwiseAbs2()) / (8 * step);
  const double shifted = third.cwiseProduct(variances).dot(laplace.row_shifts()) / 4;
  magnitude = std::abs(quartic) + std::abs(shifted);
  return quartic + shifted;
}

// For independent draws a and b of eta, the quadratic form in l''' a b has the mean that is wanted.
// The same normals serve at every point, so their noise cancels in differences.
double LaplaceCheck::row_pair_term() const {
  const Design::Structure& structure = job_.problem.structure;
  ConditionalGaussian& gaussian = job_.laplace.finder.hessian.gaussian();
  const Border border = job_.laplace.treatment().in_determinant;
  const int probes = structure.latent_size() > 2000 ? 1 : 4;
  Random random(0);
  Vector noise(gaussian.noise_size());
  Vector x(structure.size());
  Vector solved;
  Vector draw(structure.rows());
  Vector last;
  double sum = 0;
  for (int count = 0; count <= probes; ++count) {
    random.fill_normal(as_span(noise));
    gaussian.draw(as_span(noise), as_span(x), border);
    draw.setZero();
    structure.add_product(as_span(x), as_span(draw), job_.threads);
    if (count > 0) {
      last.array() *= draw.array() * job_.laplace.mode().third.array();
      structure.transposed_product(as_span(last), as_span(x));
      solved = x;
      gaussian.solve(as_span(solved), border);
      sum += solved.dot(x);
    }
    last = draw;
  }
  return sum / (12 * probes);
}

void LaplaceCheck::observe(int axis, double step) {
  if (job_.problem.family().traits().quadratic || job_.problem.structure.latent_size() == 0) return;
  if (axis >= 0 && negligible_) return;
  double magnitude = 0;
  double error = own_row_terms(magnitude);
  if (axis < 0) negligible_ = magnitude < kNegligibleError;
  if (negligible_) return;
  error += row_pair_term();
  if (axis < 0) {
    at_maximum_ = error;
    slopes_.clear();
  } else {
    slopes_.resize(axis);
    slopes_.push_back((error - at_maximum_) / step);
  }
}

void LaplaceCheck::report(const Maximum& maximum,
                          const std::function<Vector(const Vector&)>& theta_of) const {
  if (negligible_ || std::ssize(slopes_) != maximum.point.size()) return;
  const Matrix covariance = maximum.covariance();
  const Vector bias = times(covariance, as_const_vector(slopes_));
  const Vector change = theta_of(maximum.point + bias) - theta_of(maximum.point);
  const Hyperparameters& hyper = job_.problem.hyper;
  std::vector<std::string> biased;
  bool material = false;
  for (int k = 0; k < hyper.size(); ++k) {
    if (std::abs(bias[k]) < kVisibleBias * std::sqrt(covariance(k, k))) continue;
    biased.push_back(text("'", hyper.all()[hyper.free()[k]].name, "'"));
    material = material || std::abs(change[k]) > kMaterialBias;
  }
  if (biased.empty()) return;
  job_.note(text("The Laplace approximation is ", material ? "poor" : "slightly off",
                 " for these data, so ", listed(biased), " may be biased by ",
                 material ? "" : "less than 5%, but ",
                 "more than half a standard deviation. The default, "
                 "method=\"nuts\" with exact=True, has no such bias."),
            material);
}

}  // namespace filbert
