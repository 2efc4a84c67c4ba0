#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "filbert/term.h"

// What the terms over time share.

namespace filbert::terms {

// Throws InputError unless there are at least `least` times, finite and increasing, within less
// than one period. A period of 0 is none.
void check_times(std::span<const double> times, double period, int least, std::string_view what);
// Throws InputError unless each new level has a finite position.
void check_positions(const NewLevels& levels);

// The same time of the cycle that starts at `origin`.
double wrapped(double time, double origin, double period);

// The distances between neighbours; with a period, the last is from the last time to the first.
std::vector<double> gaps_between(std::span<const double> times, double period = 0);
double median_of(std::vector<double> values);

}  // namespace filbert::terms
