#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

#include "filbert/errors.h"
#include "filbert/run_options.h"
#include "support/control_groups.h"

namespace filbert {
namespace {

int affinity_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

#ifdef _OPENMP
// GNU OpenMP hangs in a forked child unless its threads were released before the fork.
void survive_forks() {
#if defined(__linux__) && defined(FILBERT_HAS_OMP_PAUSE)
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
}
#endif

}  // namespace

int available_threads() {
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const int asked = variable == nullptr ? 0 : static_cast<int>(std::strtol(variable, nullptr, 10));
  int threads = std::max(1, affinity_cores());
  for (const int limit : {ControlGroups::of_this_process().quota_cores(), asked}) {
    if (limit > 0) threads = std::min(threads, limit);
  }
  return threads;
}

int resolve_threads(int requested) {
  if (requested < 0) throw InputError("threads must be at least 1");
  return requested == 0 ? available_threads() : requested;
}

int worker_count([[maybe_unused]] std::int64_t tasks, [[maybe_unused]] int threads) {
#ifdef _OPENMP
  if (omp_in_parallel() == 0) {
    return static_cast<int>(std::max<std::int64_t>(1, std::min<std::int64_t>(tasks, threads)));
  }
#endif
  return 1;
}

void parallel_for(std::int64_t tasks, int threads,
                  const std::function<void(std::int64_t, int)>& body) {
  const int workers = worker_count(tasks, threads);
  if (workers == 1) {
    for (std::int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
#ifdef _OPENMP
  survive_forks();
  // Each worker starts with the task of its own number, so that the calling thread always has one.
  std::atomic<std::int64_t> taken = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
#pragma omp parallel num_threads(workers)
  {
    const int worker = omp_get_thread_num();
    const int team = omp_get_num_threads();
    try {
      for (std::int64_t task = worker; task < tasks && !failed; task = team + taken++) {
        body(task, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
#endif
}

}  // namespace filbert
