// A container's CPU quota, from the files that cgroups(7) and proc(5) describe. Where they do not exist there is none.

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>

#include "fast/runtime/cpus.hpp"

namespace samebits::fast {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<int>::max();

bool lists_cpu(const std::string& controllers) { return ("," + controllers + ",").find(",cpu,") != std::string::npos; }

// The process's group in the hierarchy of this version, from lines such as `3:cpu,cpuacct:/a/b` and `0::/a/b`.
std::optional<std::string> own_group(const std::string& root, bool version2) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(file, number, ':') && std::getline(file, controllers, ':') && std::getline(file, group);) {
    if (version2 ? controllers.empty() : lists_cpu(controllers)) return group;
  }
  return std::nullopt;
}

// mountinfo writes a space, and a few other bytes, as a backslash and three octal digits.
std::string unescaped(std::string path) {
  for (std::size_t at = 0; at + 3 < path.size(); ++at) {
    if (path[at] != '\\') continue;
    path.replace(at, 4, 1,
                 static_cast<char>((path[at + 1] - '0') * 64 + (path[at + 2] - '0') * 8 + path[at + 3] - '0'));
  }
  return path;
}

// No limit is written `max` in version 2, and -1 in version 1.
std::int64_t quota_of(const std::string& directory, bool version2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version2) {
    std::ifstream(directory + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kUnlimited;
}

// The least quota of the process's group and its ancestors, as far as the mount of this line shows them.
std::int64_t quota_in_mount(const std::string& root, const std::string& line) {
  std::istringstream fields(line);
  std::string skipped, top, mount_point, type, options;
  fields >> skipped >> skipped >> skipped >> top >> mount_point;
  while (fields >> skipped && skipped != "-") continue;
  fields >> type >> skipped >> options;
  const bool version2 = type == "cgroup2";
  if (!version2 && !(type == "cgroup" && lists_cpu(options))) return kUnlimited;

  // A container often mounts only the part of the hierarchy from its own group down.
  top = top == "/" ? "" : unescaped(top);
  const std::optional<std::string> group = own_group(root, version2);
  if (!group || !(*group + "/").starts_with(top + "/")) return kUnlimited;
  const std::string directory = root + unescaped(mount_point);
  std::int64_t least = quota_of(directory, version2);
  for (std::string below = group->substr(top.size()); below.size() > 1; below.resize(below.rfind('/'))) {
    least = std::min(least, quota_of(directory + below, version2));
  }
  return least;
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  std::int64_t least = kUnlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(" - cgroup") != std::string::npos) least = std::min(least, quota_in_mount(root, line));
  }
  return least < kUnlimited ? std::optional(static_cast<int>(least)) : std::nullopt;
}

}  // namespace samebits::fast
