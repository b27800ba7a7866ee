// Holds the latest state for reads to pick up, and the reads that wait for a later one.
//
// Threading: any thread. The lock is never held during a callback, nor while a graph is freed.
#pragma once

#include <functional>
#include <vector>

#include "server/base/mutex.h"
#include "server/engine/engine.h"

namespace mutuals::engine {

class StatePublisher {
 public:
  // `shared` says whether other servers write to the store too.
  StatePublisher(const Options& options, bool shared, metrics::Registry& registry);

  // As in Engine.
  absl::StatusOr<StatePtr> Read(const ReadRequest& request) const;
  void Await(const ReadRequest& request, std::function<void(absl::Status)> done);
  absl::Status serving() const;
  bool closed() const;

  // The last state published, even if it is too stale to serve or the server is draining. Null
  // before the first, and after Pause or Withdraw.
  StatePtr Peek() const;

  // `state` has every record that the store had at `synced_at`.
  void Publish(StatePtr state, Clock::time_point synced_at);
  // Each of these lets go of the state until the next Publish. Reads then wait, or fail.
  void Pause();
  void Withdraw(std::string_view reason);
  // Refuses reads for good.
  void Close();

  // Calls back the waiters whose wait is over.
  void AnswerWaiters();

 private:
  struct Waiter {
    const ReadRequest* request;
    Clock::time_point gives_up_at;
    std::function<void(absl::Status)> done;
  };

  absl::Status CheckServing() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // False if the read must wait.
  absl::StatusOr<bool> CanAnswer(const ReadRequest& request) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status TimedOut() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Drop(absl::Status refusal);
  void AddGauges(metrics::Registry& registry);

  const bool shared_;
  const std::chrono::duration<double> max_staleness_;
  metrics::Counter& shed_;

  mutable Mutex mutex_;
  StatePtr state_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point synced_at_ ABSL_GUARDED_BY(mutex_) = Clock::now();
  // OK while there is a state, and during a pause.
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_) =
      absl::UnavailableError("the server is recovering its graph");
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::engine
