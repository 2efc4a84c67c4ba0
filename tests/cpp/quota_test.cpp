#include <filesystem>
#include <fstream>

#include "check.h"
#include "support/parallel.h"

int main() {
  using filbert::quota_cores;
  using filbert::testing::check;
  std::filesystem::remove_all("cgroup");
  std::filesystem::create_directories("cgroup/cpu");
  check(quota_cores("cgroup") == 0, "without files there is no limit");

  std::ofstream("cgroup/cpu.max") << "100000 100000\n";
  check(quota_cores("cgroup") == 1, "version 2, one core");
  std::ofstream("cgroup/cpu.max") << "250000 100000\n";
  check(quota_cores("cgroup") == 3, "part of a core counts as one");
  std::ofstream("cgroup/cpu.max") << "max 100000\n";
  check(quota_cores("cgroup") == 0, "version 2, no limit");

  std::filesystem::remove("cgroup/cpu.max");
  std::ofstream("cgroup/cpu/cpu.cfs_period_us") << "100000\n";
  std::ofstream("cgroup/cpu/cpu.cfs_quota_us") << "200000\n";
  check(quota_cores("cgroup") == 2, "version 1, two cores");
  std::ofstream("cgroup/cpu/cpu.cfs_quota_us") << "-1\n";
  check(quota_cores("cgroup") == 0, "version 1, no limit");
  return filbert::testing::exit_status();
}
