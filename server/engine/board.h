// Where the committer posts the latest state, and reads pick it up or wait for a later one.
//
// Threading: any thread. The lock is held only to copy a pointer, and never during a callback.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "server/engine/state.h"

namespace mutuals::engine {

using StateOr = absl::StatusOr<std::shared_ptr<const State>>;

class Board {
 public:
  // UNAVAILABLE, with the reason, while the server is not serving.
  StateOr Latest() const;

  // The last state posted, even if it is too stale to serve or the server is draining. May be null.
  std::shared_ptr<const State> Peek() const;

  // Whether the latest state is at or past `revision`. An error if waiting would not help.
  absl::StatusOr<bool> Reached(Revision revision) const;
  // Calls `done` when it is, or with an error: at once if it can, and otherwise on an engine
  // thread, within about five seconds.
  void Await(Revision revision, std::function<void(absl::Status)> done);

  bool closed() const;

  // Serves `state` until another is posted or it is `fresh_until`.
  void Post(std::shared_ptr<const State> state, Clock::time_point fresh_until);
  // Stops serving until the next Post.
  void Withdraw(std::string_view reason);
  // Stops serving for good.
  void Close();
  // Answers the waiters that can be answered. Called often, since it also times them out.
  void Settle();

 private:
  struct Waiter {
    Revision revision;
    Clock::time_point deadline;
    std::function<void(absl::Status)> done;
  };

  StateOr LatestLocked() const;

  mutable std::mutex mutex_;
  std::shared_ptr<const State> state_;
  absl::Status withdrawn_ = absl::UnavailableError("the server is recovering its graph");
  Clock::time_point fresh_until_;
  bool closed_ = false;
  std::vector<Waiter> waiters_;
};

}  // namespace mutuals::engine
