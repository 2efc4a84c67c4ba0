#include "filbert/memory.h"

#include <algorithm>
#include <fstream>
#include <limits>

#ifndef _WIN32
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr double kGibibyte = 1024.0 * 1024.0 * 1024.0;

// The least of the machine's memory, the container's limit and the limit on address space.
double memory_limit() {
  double limit = std::numeric_limits<double>::infinity();
#ifndef _WIN32
  limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(path) >> bytes) limit = std::min(limit, bytes);
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }
#endif
  return limit;
}

}  // namespace

void require_memory(double bytes, std::string_view what) {
  if (bytes < kGibibyte / 8) return;  // not worth asking the system
  const double limit = memory_limit();
  if (bytes <= limit) return;
  throw FitError(text(what, " would need ", bytes / kGibibyte,
                      " GiB of memory, and this process may use ", limit / kGibibyte, " GiB."));
}

}  // namespace filbert
