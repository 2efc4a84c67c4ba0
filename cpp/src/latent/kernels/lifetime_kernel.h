#pragma once

#include "latent/kernels/kernel.h"

namespace filbert {

// A quicker kernel for `censored`, which wraps `whole` with no upper limit and no formula for its
// parameter. Null unless `whole` is the Weibull, the log-logistic or the lognormal.
KernelPointer lifetime_kernel(KernelTraits traits, FamilyPointer censored, const Family& whole);

}  // namespace filbert
