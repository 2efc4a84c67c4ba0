#include "inference/search/modes.h"

#include "inference/search/pilot.h"

namespace filbert {

Maximum climb_to_highest(Job& job, const Chart& chart, const Maximum& start,
                         const SearchOptions& options) {
  SearchOptions with_rival = options;
  with_rival.rival_start = [&](const Vector& found) {
    const auto theta = rival_start(job.problem, chart.theta_of(found));
    return theta ? std::optional(chart.point_of(*theta)) : std::nullopt;
  };
  return climb(chart.objective, start, with_rival);
}

}  // namespace filbert
