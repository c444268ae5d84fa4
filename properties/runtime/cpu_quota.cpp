// The reading of a container's CPU quota, on directories that stand in for /proc and /sys.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fast/runtime/cpus.hpp"

namespace samebits::properties {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << "\n";
  }
  void mount_version2(const std::string& group) const {
    write("/proc/self/mountinfo",
          "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:1 - cgroup2 cgroup2 rw,nsdelegate");
    write("/proc/self/cgroup", "0::" + group);
  }
  void limit_version1(const std::string& directory, const std::string& quota) const {
    write(directory + "/cpu.cfs_quota_us", quota);
    write(directory + "/cpu.cfs_period_us", "100000");
  }
  std::optional<int> quota() const { return fast::cpu_quota(root_); }

 private:
  std::string root_ = testing::TempDir() + "samebits-quota-" + std::to_string(getpid());
};

TEST_F(CpuQuota, IsRoundedUpToWholeCpus) {
  mount_version2("/");
  for (const auto& [text, cpus] :
       {std::pair{"1000 100000", 1}, {"200000 100000", 2}, {"200001 100000", 3}, {"150000 50000", 3}}) {
    write("/sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(quota(), cpus) << text;
  }
}

TEST_F(CpuQuota, IsAbsentWithoutFilesOrALimitThatMakesSense) {
  EXPECT_EQ(quota(), std::nullopt);
  mount_version2("/");
  for (const char* text :
       {"max 100000", "", "100000", "100000 0", "-5 10", "99999999999999999999 1", "9000000000000 1"}) {
    write("/sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(quota(), std::nullopt) << text;
  }
}

TEST_F(CpuQuota, IsTheLeastAmongTheGroupAndItsAncestors) {
  mount_version2("/pods/a:b/job");
  write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  write("/sys/fs/cgroup/pods/cpu.max", "800000 100000");
  write("/sys/fs/cgroup/pods/a:b/job/cpu.max", "max 100000");
  EXPECT_EQ(quota(), 8);
  write("/sys/fs/cgroup/pods/a:b/cpu.max", "300000 100000");
  EXPECT_EQ(quota(), 3);
  write("/sys/fs/cgroup/pods/a:b/job/cpu.max", "200000 100000");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CpuQuota, ComesFromTheCpuControllerInVersion1) {
  write("/proc/self/mountinfo",
        "31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 / /cg/cpu\\040time rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:29 / /cg/unified rw - cgroup2 cgroup2 rw");
  write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/");
  limit_version1("/cg/cpuset/job", "100000");
  limit_version1("/cg/cpu time/other", "100000");
  limit_version1("/cg/cpu time", "-1");
  EXPECT_EQ(quota(), std::nullopt);
  limit_version1("/cg/cpu time/job", "400000");
  EXPECT_EQ(quota(), 4);
}

TEST_F(CpuQuota, IsFoundWhereAContainerMountsOnlyItsOwnGroup) {
  write("/proc/self/mountinfo", "32 30 0:28 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu");
  limit_version1("/sys/fs/cgroup/cpu", "500000");
  limit_version1("/sys/fs/cgroup/cpu/inner", "200000");
  for (const auto& [group, cpus] : {std::pair<std::string, std::optional<int>>{"/docker/abc", 5},
                                    {"/docker/abc/inner", 2},
                                    {"/docker/abcd", std::nullopt}}) {
    write("/proc/self/cgroup", "4:cpu:" + group);
    EXPECT_EQ(quota(), cpus) << group;
  }
}

}  // namespace
}  // namespace samebits::properties
