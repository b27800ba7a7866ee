// Counts the work of a read, and lets its caller stop it.
//
// One unit of work is one step along a two-hop path, or something as costly: under a nanosecond.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace mutuals::rank {

// Thrown out of a read whose meter says stop. The scratch memory stays fit for the next read.
struct Interrupted {};

class Meter {
 public:
  // Never stops.
  Meter() = default;

  // `may_go_on` is asked every few microseconds, with the work that is done or certain to come.
  explicit Meter(std::function<bool(uint64_t work)> may_go_on) : may_go_on_(std::move(may_go_on)) {}

  // Called before the work is done.
  void Spend(uint64_t work) {
    work_ += work;
    if (work_ < next_check_) return;
    next_check_ = work_ + kCheckInterval;
    Check(work_);
  }

  // Gives the caller a chance to refuse a large piece of work before any of it is done.
  void Expect(uint64_t work) const {
    if (work >= kCheckInterval) Check(work_ + work);
  }

  void CountPaths(uint64_t paths) { paths_ += paths; }

  uint64_t work() const { return work_; }
  // The two-hop paths that were read rather than pruned.
  uint64_t paths() const { return paths_; }

 private:
  static constexpr uint64_t kCheckInterval = 1 << 15;

  void Check(uint64_t work) const {
    if (may_go_on_ && !may_go_on_(work)) throw Interrupted();
  }

  std::function<bool(uint64_t)> may_go_on_;
  uint64_t work_ = 0;
  uint64_t next_check_ = kCheckInterval;
  uint64_t paths_ = 0;
};

// What it costs to look at one node's row or list, which is seldom in the nearest cache.
inline constexpr uint64_t kLookupWork = 16;

}  // namespace mutuals::rank
