#include "server/metrics/process.h"

#include <ctime>
#include <filesystem>

#include "server/base/resources.h"

namespace mutuals::metrics {
namespace {

double CountEntries(const char* directory) {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator(directory, ignored), {});
}

}  // namespace

void AddProcessSeries(Registry& registry) {
  registry.AddReading("mutuals_build_info", "Always 1. The label names the build.",
                      [] { return 1; }, {{"version", MUTUALS_VERSION}});
  registry.AddReading("process_start_time_seconds", "When the process started, in Unix time.",
                      [start = std::time(nullptr)] { return start; });
  registry.AddReading("process_cpu_seconds_total", "User and system CPU time.",
                      [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; });
  registry.AddReading("process_resident_memory_bytes", "Resident memory.",
                      [] { return MemoryInUse().resident_bytes; });
  registry.AddReading("process_virtual_memory_bytes", "Address space, most of it only reserved.",
                      [] { return MemoryInUse().virtual_bytes; });
  registry.AddReading("process_threads", "Threads.",
                      [] { return CountEntries("/proc/self/task"); });
  registry.AddReading("process_open_fds", "Open file descriptors.",
                      [] { return CountEntries("/proc/self/fd"); });
  registry.AddReading("process_max_fds", "The limit on open file descriptors.", DescriptorLimit);
}

}  // namespace mutuals::metrics
