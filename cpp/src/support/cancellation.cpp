#include "filbert/cancellation.h"

#include <utility>

#include "support/progress.h"

namespace filbert {

void run_cancellably(ProgressCallback callback, const std::function<void()>& work) {
  Progress progress(std::move(callback));
  const Progress::Employment employment(&progress);
  work();
}

void stop_if_cancelled() {
  if (Progress* progress = Progress::of_this_thread()) progress->advance(0);
}

}  // namespace filbert
