#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace filbert {

// Called about ten times a second, always on the thread that started the job. `total` is 0 when it
// is unknown. To cancel the job, throw: the exception reaches the job's caller unchanged.
using ProgressCallback =
    std::function<void(std::string_view stage, std::int64_t done, std::int64_t total)>;

// What every long job takes. One seed gives the same bits at any number of threads.
struct RunOptions {
  std::uint64_t seed = 0;
  int threads = 0;  // 0 means available_threads()
  ProgressCallback progress;
};

// The least of the processor affinity, the container's quota and OMP_NUM_THREADS.
int available_threads();

// Something that the reader of a fit should know, in plain words.
struct Finding {
  std::string message;
  bool serious = true;  // the fit should not be trusted
};

}  // namespace filbert
