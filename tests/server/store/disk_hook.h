// Lets a test watch and fail the writes and syncs that its own thread makes, SQLite's included.
#pragma once

#include <functional>

namespace mutuals::store {

enum class DiskCall { kWrite, kSync, kTruncate };

// While one of these exists, `hook` runs before each call. It returns an errno to fail it, or 0.
class DiskHook {
 public:
  explicit DiskHook(std::function<int(DiskCall)> hook);
  DiskHook(const DiskHook&) = delete;
  ~DiskHook();
};

}  // namespace mutuals::store
