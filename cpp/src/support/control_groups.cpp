#include "support/control_groups.h"

#include <cmath>
#include <fstream>
#include <sstream>

namespace filbert {
namespace {

bool lists_controller(const std::string& commas, const std::string& controller) {
  return ("," + commas + ",").find("," + controller + ",") != std::string::npos;
}

// Lines are "number:controllers:path". Version 2 has one tree, and names no controller.
std::string group_path(const std::string& process, const std::string& controller) {
  std::ifstream file(process + "/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(file, number, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (lists_controller(controllers, controller)) return path;
  }
  return "/";
}

// A container mounts only the part of the tree from `root` down.
void add_ancestry(std::string path, std::string root, const std::string& mount,
                  std::vector<std::string>& directories) {
  if (root == "/") root.clear();
  if (path.starts_with(root + "/") && !path.starts_with("/..")) {
    for (path.erase(0, root.size()); path.size() > 1; path.erase(path.rfind('/'))) {
      directories.push_back(mount + path);
    }
  }
  directories.push_back(mount);
}

// Lines are "id parent device root mount options... - type source controllers".
std::vector<std::string> group_directories(const std::string& process,
                                           const std::string& controller) {
  std::vector<std::string> directories;
  std::ifstream mounts(process + "/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string root;
    std::string mount;
    std::string type;
    std::string controllers;
    std::istringstream(line) >> skipped >> skipped >> skipped >> root >> mount;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> controllers;
    if (type == "cgroup2") {
      add_ancestry(group_path(process, ""), root, mount, directories);
    } else if (lists_controller(controllers, controller)) {
      add_ancestry(group_path(process, controller), root, mount, directories);
    }
  }
  return directories;
}

}  // namespace

double keyed_number(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string word, rest; file >> word; std::getline(file, rest)) {
    if (double number = 0; word == key && file >> number) return number;
  }
  return 0;
}

ControlGroups::ControlGroups(const std::string& process)
    : processor_directories_(group_directories(process, "cpu")),
      memory_directories_(group_directories(process, "memory")) {}

const ControlGroups& ControlGroups::of_this_process() {
  static const ControlGroups kGroups("/proc/self");
  return kGroups;
}

int ControlGroups::quota_cores() const {
  int least = 0;
  for (const std::string& group : processor_directories_) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
      std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
      if (quota > 0) std::ifstream(group + "/cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const int cores = static_cast<int>(std::ceil(quota / period));
    if (least == 0 || cores < least) least = cores;
  }
  return least;
}

std::vector<MemoryBudget> ControlGroups::memory_budgets() const {
  std::vector<MemoryBudget> budgets;
  for (const std::string& group : memory_directories_) {
    if (double limit = 0; std::ifstream(group + "/memory.max") >> limit) {
      budgets.push_back({limit, keyed_number(group + "/memory.stat", "anon")});
    } else if (std::ifstream(group + "/memory.limit_in_bytes") >> limit) {
      budgets.push_back({limit, keyed_number(group + "/memory.stat", "total_rss")});
    }
  }
  return budgets;
}

}  // namespace filbert
