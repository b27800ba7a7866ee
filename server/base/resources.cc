#include "server/base/resources.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace mutuals {
namespace {

namespace fs = std::filesystem;

// The number at `index` in a file. Zero if there is none, which is how "max" and "-1" read.
uint64_t NumberIn(const fs::path& file, int index = 0) {
  std::ifstream in(file);
  int64_t number = 0;
  for (int i = 0; i <= index; ++i) {
    if (!(in >> number)) return 0;
  }
  return std::max<int64_t>(number, 0);
}

void Lower(Allowance& allowance, uint64_t memory, uint64_t cpu_quota, uint64_t cpu_period) {
  if (memory > 0) allowance.memory_bytes = std::min(allowance.memory_bytes, memory);
  if (cpu_quota > 0 && cpu_period > 0) {
    allowance.cores = std::min(allowance.cores, (cpu_quota + cpu_period - 1) / cpu_period);
  }
}

}  // namespace

Allowance FindAllowance(const fs::path& root) {
  cpu_set_t cpus;
  const bool has_affinity = sched_getaffinity(0, sizeof(cpus), &cpus) == 0;
  Allowance allowance = {
      static_cast<size_t>(has_affinity ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN)),
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};

  // Each line is "ID:CONTROLLERS:PATH". Version 2 of cgroups has one line, with no controllers.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& step : fs::path(path)) {
      group /= step.relative_path();
      Lower(allowance, NumberIn(group / "memory.max"), NumberIn(group / "cpu.max"),
            NumberIn(group / "cpu.max", 1));
      // Past this the kernel throttles the process, which for a server is as bad as a kill.
      Lower(allowance, NumberIn(group / "memory.high"), 0, 0);
      Lower(allowance, NumberIn(group / "memory.limit_in_bytes"),
            NumberIn(group / "cpu.cfs_quota_us"), NumberIn(group / "cpu.cfs_period_us"));
    }
  }
  return allowance;
}

Memory MemoryInUse() {
  Memory pages{};
  std::ifstream("/proc/self/statm") >> pages.virtual_bytes >> pages.resident_bytes;
  const uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  return {pages.virtual_bytes * page_bytes, pages.resident_bytes * page_bytes};
}

size_t DescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void BecomeBackgroundThread(const char* name) {
  NameThread(name);
  // On Linux niceness belongs to the thread. At 5 it gets a quarter of a contested core.
  setpriority(PRIO_PROCESS, gettid(), std::max(5, getpriority(PRIO_PROCESS, 0)));
}

void NameThread(const char* name) { pthread_setname_np(pthread_self(), name); }

}  // namespace mutuals
