#pragma once

#include <string>
#include <vector>

// Linux's limits on a group of processes, as containers, Slurm and systemd set them.

namespace filbert {

struct MemoryBudget {
  double limit = 0;
  double used = 0;  // without the cache of files, which the system gives up when it must

  [[nodiscard]] double spare() const { return limit - used; }
};

// A process's own groups, of version 1 or 2, and all those above them. Each one's limit binds it.
class ControlGroups {
 public:
  // `process` is a directory like /proc/self.
  explicit ControlGroups(const std::string& process);
  // The groups are found once. Their limits, which may change, are read at each call.
  static const ControlGroups& of_this_process();

  // The least share of processor time, in cores, or 0 if there is no limit.
  [[nodiscard]] int quota_cores() const;
  [[nodiscard]] std::vector<MemoryBudget> memory_budgets() const;

 private:
  std::vector<std::string> processor_directories_;
  std::vector<std::string> memory_directories_;
};

// The number after the word `key` at the start of a line, as in /proc/self/status; or 0.
double keyed_number(const std::string& path, const std::string& key);

}  // namespace filbert
