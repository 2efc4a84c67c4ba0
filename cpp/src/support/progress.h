#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "filbert/run_options.h"

namespace filbert {

// Reports a job's progress, and carries a cancellation or a failure to all of its workers.
class Progress {
 public:
  // `callback` may be empty. It is only ever called on the thread that makes this object.
  explicit Progress(ProgressCallback callback = {});

  // That of the job which this thread is working for, or null. It is for long work inside a term,
  // whose interface knows nothing of jobs.
  static Progress* of_this_thread();

  // Sets of_this_thread() for one scope. The workers of run() have one already.
  class Employment {
   public:
    explicit Employment(Progress* progress);
    Employment(const Employment&) = delete;
    Employment& operator=(const Employment&) = delete;
    ~Employment();

   private:
    Progress* before_;
  };

  // Call it between parallel loops.
  void begin(std::string stage, std::int64_t total = 0);
  // Any thread may call it, and every long loop should, if only with 0. Throws once the job has
  // been cancelled.
  void advance(std::int64_t steps = 1);

  // parallel_for for long tasks: a failure stops the others at their next advance(), and the
  // calling thread keeps reporting while it waits for them.
  void run(std::int64_t tasks, int threads,
           const std::function<void(std::int64_t task, int worker)>& body);

 private:
  ProgressCallback callback_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_report_ = std::chrono::steady_clock::now();
  std::string stage_;
  std::int64_t total_ = 0;
  std::atomic<std::int64_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace filbert
