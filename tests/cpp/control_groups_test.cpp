#include "support/control_groups.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "check.h"

namespace {

using filbert::ControlGroups;
using filbert::MemoryBudget;
using filbert::testing::check;

void write(const std::string& path, const std::string& content) {
  const std::filesystem::path file = "machine/" + path;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file) << content;
}

// A machine whose process has these two files, and no limits yet.
ControlGroups machine(const std::string& groups, const std::string& mounts) {
  std::filesystem::remove_all("machine");
  write("self/cgroup", groups);
  write("self/mountinfo", "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
  return ControlGroups("machine/self");
}

double spare_memory(const ControlGroups& groups) {
  const auto budgets = groups.memory_budgets();
  return budgets.empty() ? -1 : std::ranges::min(budgets, {}, &MemoryBudget::spare).spare();
}

void a_job_in_version_2() {
  const ControlGroups groups =
      machine("0::/slurm.scope/job_7/step_0\n",
              "30 22 0:26 / machine/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  check(groups.quota_cores() == 0 && spare_memory(groups) == -1, "no files, no limit");
  write("cgroup/slurm.scope/job_7/step_0/cpu.max", "max 100000\n");
  write("cgroup/slurm.scope/job_7/step_0/memory.max", "max\n");
  write("cgroup/slurm.scope/job_8/cpu.max", "100000 100000\n");
  check(groups.quota_cores() == 0 && spare_memory(groups) == -1, "max is no limit");
  write("cgroup/slurm.scope/job_7/cpu.max", "250000 100000\n");
  write("cgroup/slurm.scope/cpu.max", "800000 100000\n");
  check(groups.quota_cores() == 3, "the least quota above the step, rounded up");
  write("cgroup/slurm.scope/job_7/memory.max", "4000\n");
  write("cgroup/slurm.scope/job_7/memory.stat", "file 2000\nanon_thp 7\nanon 1500\n");
  write("cgroup/slurm.scope/memory.max", "3000\n");
  check(spare_memory(groups) == 2500, "the job's limit, less what its processes hold");
}

void a_job_in_version_1() {
  const ControlGroups groups =
      machine("5:cpuset:/other\n4:cpu,cpuacct:/user.slice/a:b\n3:memory:/slurm/job_7\n0::/\n",
              "31 22 0:27 / machine/cpuset rw - cgroup cgroup rw,cpuset\n"
              "32 22 0:28 / machine/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
              "33 22 0:29 / machine/memory rw - cgroup cgroup rw,memory\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  check(groups.quota_cores() == 0, "-1 is no limit");
  write("cpu,cpuacct/user.slice/a:b/cpu.cfs_quota_us", "200000\n");
  write("cpu,cpuacct/user.slice/a:b/cpu.cfs_period_us", "100000\n");
  check(groups.quota_cores() == 2, "the process's own quota");
  write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("memory/slurm/job_7/memory.limit_in_bytes", "4000\n");
  write("memory/slurm/job_7/memory.stat", "rss 1\ntotal_rss 1000\n");
  check(spare_memory(groups) == 3000, "the process's own limit");
}

void a_container_that_mounts_part_of_the_tree() {
  const ControlGroups groups =
      machine("3:memory:/docker/c1/worker\n",
              "33 22 0:29 /docker/c1 machine/memory ro - cgroup cgroup rw,memory\n");
  write("memory/memory.limit_in_bytes", "4000\n");
  check(spare_memory(groups) == 4000, "the container's limit");
  write("memory/worker/memory.limit_in_bytes", "2000\n");
  check(spare_memory(groups) == 2000, "a limit inside the container");
}

}  // namespace

int main() {
  a_job_in_version_2();
  a_job_in_version_1();
  a_container_that_mounts_part_of_the_tree();
  return filbert::testing::exit_status();
}
