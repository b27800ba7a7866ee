// The defaults for threads and memory follow a container's or a service's limits.
#include "server/base/resources.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace mutuals {
namespace {

namespace fs = std::filesystem;

class AllowanceTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }

  const fs::path root_ = testing::TempDir() + "mutuals-cgroup-" + std::to_string(getpid());
  const Allowance machine_ = FindAllowance(root_);
};

TEST_F(AllowanceTest, UnlimitedGroupGivesTheMachine) {
  Write("proc/self/cgroup", "0::/");
  Write("sys/fs/cgroup/memory.max", "max");
  Write("sys/fs/cgroup/cpu.max", "max 100000");
  EXPECT_GT(machine_.memory_bytes, 0U);
  EXPECT_EQ(FindAllowance(root_).memory_bytes, machine_.memory_bytes);
  EXPECT_EQ(FindAllowance(root_).cores, machine_.cores);
}

TEST_F(AllowanceTest, TightestAncestorWins) {
  Write("proc/self/cgroup", "0::/system.slice/mutuals.service");
  Write("sys/fs/cgroup/system.slice/memory.max", "1000000");
  Write("sys/fs/cgroup/system.slice/mutuals.service/memory.max", "2000000");
  Write("sys/fs/cgroup/system.slice/mutuals.service/cpu.max", "50000 100000");
  EXPECT_EQ(FindAllowance(root_).memory_bytes, 1'000'000U);
  EXPECT_EQ(FindAllowance(root_).cores, 1U);
}

TEST_F(AllowanceTest, ThrottlingCountsAsALimit) {
  Write("proc/self/cgroup", "0::/");
  Write("sys/fs/cgroup/memory.max", "2000000");
  Write("sys/fs/cgroup/memory.high", "1000000");
  EXPECT_EQ(FindAllowance(root_).memory_bytes, 1'000'000U);
}

TEST_F(AllowanceTest, VersionOneContainerSeesItsGroupAtTheRoot) {
  Write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(FindAllowance(root_).memory_bytes, 3'000'000U);
  EXPECT_EQ(FindAllowance(root_).cores, 1U);
}

}  // namespace
}  // namespace mutuals
