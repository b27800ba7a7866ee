#include "server/transport/connection_limit.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/metrics/shed.h"

namespace mutuals::transport {
namespace {

// Connections may take this share of the memory limit.
constexpr size_t kConnectionShare = 8;
constexpr size_t kMinConnections = 2048;

size_t FirstReservedDescriptor() {
  const size_t limit = DescriptorLimit();
  return limit - std::min(limit / 2, limits::kReservedDescriptors);
}

}  // namespace

ConnectionLimit::ConnectionLimit(uint64_t memory_limit_bytes, metrics::Registry& registry)
    : first_reserved_descriptor_(FirstReservedDescriptor()),
      affordable_bytes_(memory_limit_bytes / kConnectionShare),
      shed_(metrics::AddShedCounter(registry, "connections")) {}

bool ConnectionLimit::Admit(int descriptor, size_t bytes) {
  const size_t affordable = std::max(affordable_bytes_ / bytes, kMinConnections);
  if (std::cmp_less(descriptor, std::min(first_reserved_descriptor_, affordable))) return true;
  shed_.Add();
  close(descriptor);
  return false;
}

}  // namespace mutuals::transport
