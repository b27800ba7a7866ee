// The first half of a Grace hash join: records are spread over spools by the hash of their key. Two
// lists that are spread alike can then be compared a partition at a time, in little memory. Not
// thread-safe.
#pragma once

#include <memory>
#include <vector>

#include "server/base/spool.h"

namespace mutuals::reconcile {

class Partitions {
 public:
  // A partition of 150 million pairs takes about 50 MB to compare.
  static constexpr size_t kCount = 256;

  // A hash table goes by the low bits of a hash, so this takes the high ones.
  absl::Status Add(uint64_t hash, const Spool::Record& record) {
    return spools_[hash / (UINT64_MAX / kCount + 1)].Append(record);
  }

  Spool Take(size_t index) { return std::exchange(spools_[index], {}); }

 private:
  std::vector<Spool> spools_{kCount, Spool(std::make_shared<TemporaryFile>())};
};

}  // namespace mutuals::reconcile
