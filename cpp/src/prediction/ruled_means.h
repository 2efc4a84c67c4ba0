#pragma once

#include <span>

#include "filbert/predict.h"
#include "prediction/draw_set.h"

// Far from the data, a linear predictor can be so uncertain that the mean of its exponential is
// that of its few largest draws, which says nothing and changes with the seed.

namespace filbert {

// How far the few most extreme draws move their mean, if that is further than the rest of them
// spread; and otherwise 0. It reorders the draws.
double pull_of_few_draws(std::span<double> draws, const Summary& summary);

// Traces the outputs that have such a pull to their rows, and those to parts of the model.
RuledMeans trace_ruled_means(const DrawSet& draws, const PredictionRows& rows,
                             PredictOptions options, std::vector<double> pulls);

}  // namespace filbert
