#include "server/transport/costly_reads.h"

#include <absl/hash/hash.h>

namespace mutuals::transport {

size_t CostlyReads::KeyOf(const google::protobuf::Message& request, Clock::time_point now) {
  constexpr std::chrono::seconds kMemory{10};
  return absl::HashOf(request.GetDescriptor(), request.SerializeAsString(),
                      now.time_since_epoch() / kMemory);
}

}  // namespace mutuals::transport
