#include "filbert/memory.h"

#include <algorithm>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "filbert/errors.h"
#include "support/control_groups.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr double kGibibyte = 1024.0 * 1024.0 * 1024.0;
// Below this, asking the system would cost more than a tenth of filling the array.
constexpr double kLeastCheckedBytes = kGibibyte / 64;

// The control groups, the machine's memory and the limits on the process's own address space.
std::vector<MemoryBudget> all_budgets() {
  std::vector<MemoryBudget> budgets = ControlGroups::of_this_process().memory_budgets();
#ifndef _WIN32
  const auto held = [](const char* key) { return 1024 * keyed_number("/proc/self/status", key); };
  const auto pages = static_cast<double>(sysconf(_SC_PHYS_PAGES));
  budgets.push_back({pages * static_cast<double>(sysconf(_SC_PAGESIZE)), held("RssAnon:")});
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit space{}; getrlimit(resource, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
      budgets.push_back({static_cast<double>(space.rlim_cur), held(key)});
    }
  }
#endif
  return budgets;
}

}  // namespace

void require_memory(double bytes, std::string_view what) {
  if (bytes < kLeastCheckedBytes) return;
  const std::vector<MemoryBudget> budgets = all_budgets();
  const auto tightest = std::ranges::min_element(budgets, {}, &MemoryBudget::spare);
  if (tightest == budgets.end() || bytes <= tightest->spare()) return;
  throw FitError(text(what, " would need ", bytes / kGibibyte,
                      " GiB of memory, and this process may use ", tightest->limit / kGibibyte,
                      " GiB, of which ", tightest->used / kGibibyte, " GiB are in use."));
}

}  // namespace filbert
