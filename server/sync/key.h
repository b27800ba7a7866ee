// A user or a pair that may have changed. The stream carries only these; how each stands now is
// then asked of the tables.
#pragma once

#include <absl/hash/hash.h>

#include <algorithm>
#include <vector>

#include "server/base/spool.h"
#include "server/reconcile/change_set.h"
#include "server/sync/kind.h"

namespace mutuals::sync {

struct Key {
  enum class Cause : uint8_t {
    // The application changed a row. If that removed an edge, a cooldown starts.
    kStreamed,
    // A change that was found earlier is in doubt.
    kRecheck,
    // A user who may have come or gone, so their pairs are in doubt too.
    kRecheckWithPairs,
    // The rest have no ids, so only a reconcile can find what they changed.
    kUnknownTable,
    kUnidentifiedRow,
    kTruncated,
  };

  static Key From(const Spool::Record& record) {
    return {static_cast<Kind>(record.tag & 0xf), record.first, record.second,
            static_cast<Cause>(record.tag >> 4), static_cast<uint32_t>(record.number)};
  }

  // The key that will find `change` again, if it is still wanted by then.
  static Key Of(const reconcile::Change& change) {
    const v1::Change::KindCase kind = change.kind();
    const bool moves_user = kind == v1::Change::kDeleteNode || kind == v1::Change::kSetVisibility;
    return {std::ranges::find(kKinds, change.relation(), &KindInfo::relation)->kind,
            change.source(), change.target(),
            moves_user                        ? Cause::kRecheckWithPairs
            : kind == v1::Change::kRemoveEdge ? Cause::kStreamed
                                              : Cause::kRecheck};
  }

  absl::Status AppendTo(Spool& keys) const {
    const int tag = static_cast<int>(cause) << 4 | static_cast<int>(kind);
    return keys.Append({first, second, xid, static_cast<uint8_t>(tag)});
  }

  Kind kind = Kind::kNodes;
  std::string_view first;
  // Empty for a user.
  std::string_view second;
  Cause cause = Cause::kStreamed;
  // The transaction that changed it, or 0.
  uint32_t xid = 0;
};

// A set of keys in a fixed amount of memory: a Bloom filter with one hash. It may claim a key that
// was never added, and never denies one that was. Not thread-safe.
class KeyFilter {
 public:
  bool empty() const { return bits_.empty(); }

  void Add(const Key& key) { Set(absl::HashOf(key.kind, key.first, key.second)); }
  // Stands for every pair that names the user.
  void AddPairsOf(std::string_view user) {
    has_users_ = true;
    Set(absl::HashOf(user));
  }

  bool MayContain(const Key& key) const {
    if (empty()) return false;
    return Test(absl::HashOf(key.kind, key.first, key.second)) ||
           (has_users_ && key.kind != Kind::kNodes &&
            (Test(absl::HashOf(key.first)) || Test(absl::HashOf(key.second))));
  }

 private:
  static constexpr size_t kBits = 1 << 25;

  void Set(size_t hash) {
    bits_.resize(kBits);
    bits_[hash % kBits] = true;
  }
  bool Test(size_t hash) const { return bits_[hash % kBits]; }

  std::vector<bool> bits_;
  bool has_users_ = false;
};

}  // namespace mutuals::sync
