#pragma once

#include "inference/job.h"

namespace filbert {

// Adds the terms' own notes, and a finding for each refinable term whose basis is too small for the
// data. It moves the job's evaluator to the mode of the finished fit.
void check_bases(Job& job);

}  // namespace filbert
