#include "support/progress.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "support/parallel.h"

namespace filbert {
namespace {

constexpr std::chrono::milliseconds kReportInterval{100};

// Unwinds a worker whose job has ended for a reason that another thread holds.
struct Stopped : std::exception {};

Progress*& employer() {
  thread_local Progress* progress = nullptr;
  return progress;
}

}  // namespace

Progress::Employment::Employment(Progress* progress)
    : before_(std::exchange(employer(), progress)) {}

Progress::Employment::~Employment() { employer() = before_; }

Progress* Progress::of_this_thread() { return employer(); }

Progress::Progress(ProgressCallback callback) : callback_(std::move(callback)) {}

void Progress::begin(std::string stage, std::int64_t total) {
  stage_ = std::move(stage);
  total_ = total;
  done_ = 0;
}

void Progress::advance(std::int64_t steps) {
  if (steps != 0) done_.fetch_add(steps, std::memory_order_relaxed);
  if (stopped_.load(std::memory_order_relaxed)) throw Stopped();
  if (!callback_ || std::this_thread::get_id() != owner_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_report_ < kReportInterval) return;
  last_report_ = now;
  callback_(stage_, done_, total_);
}

void Progress::run(std::int64_t tasks, int threads,
                   const std::function<void(std::int64_t, int)>& body) {
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  std::condition_variable idle;
  int busy = 0;
  std::exception_ptr failure;

  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      stopped_ = true;
    }
  };
  const auto all_idle = [&] {
    std::unique_lock lock(mutex);
    return idle.wait_for(lock, kReportInterval, [&] { return busy == 0; });
  };
  const auto count_busy = [&](int change) {
    const std::scoped_lock lock(mutex);
    busy += change;
    idle.notify_all();
  };

  parallel_for(worker_count(tasks, threads), threads, [&](std::int64_t, int worker) {
    const Employment employment(this);
    count_busy(1);
    guarded([&] {
      for (std::int64_t task = next++; task < tasks; task = next++) {
        advance(0);
        body(task, worker);
      }
    });
    count_busy(-1);
    if (worker != 0) return;
    guarded([&] {
      while (!all_idle()) advance(0);
    });
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace filbert
