#pragma once

#include <cstdint>
#include <functional>

namespace filbert {

// A user's thread count, with 0 meaning all that are available. Throws InputError below 0.
int resolve_threads(int requested);

// The number of workers that parallel_for uses, for sizing their workspaces.
int worker_count(std::int64_t tasks, int threads);

// Runs body(task, worker) for every task in [0, tasks), handed out one at a time. Worker 0 is the
// calling thread. After an exception no new task starts, and the first one thrown is rethrown here.
// A call from inside another runs on one thread.
void parallel_for(std::int64_t tasks, int threads,
                  const std::function<void(std::int64_t task, int worker)>& body);

}  // namespace filbert
