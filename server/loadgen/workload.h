// The seeded sequence of calls that one connection makes. Not thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <random>
#include <span>
#include <string>

#include "mutuals/v1/mutuals.pb.h"

namespace mutuals::loadgen {

struct Mix {
  double write_fraction = 0;
  // Viewers in a read. More than one makes it a BatchSuggestFriends.
  uint32_t batch_size = 1;
  uint32_t edges_per_write = 1;
  // Each read is this request with a node filled in.
  v1::SuggestFriendsRequest suggest;
  // Not empty, unless every call is a write.
  std::span<const std::string> viewers;
  // The ends of written edges: at least two different ids, unless every call is a read.
  std::span<const std::string> endpoints;
};

class Workload {
 public:
  // Valid until the next call of Next().
  struct Call {
    bool is_write;
    // The name of an RPC of MutualsService.
    const char* rpc;
    const google::protobuf::Message& request;
  };

  Workload(const Mix& mix, uint64_t seed);

  Call Next();

 private:
  Call NextRead();
  Call NextWrite();
  const std::string& Pick(std::span<const std::string> ids);

  Mix mix_;
  std::mt19937_64 random_;
  v1::BatchSuggestFriendsRequest batch_;
  // Oldest first.
  std::deque<v1::AddEdgesRequest> added_;
  v1::RemoveEdgesRequest removal_;
};

}  // namespace mutuals::loadgen
