#include "server/engine/board.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/base/limits.h"

namespace mutuals::engine {
namespace {

// Nothing if it is worth waiting.
std::optional<absl::Status> Verdict(const StateOr& latest, Revision wanted, bool out_of_time) {
  if (!latest.ok()) return latest.status();
  const State& state = **latest;
  if (state.position.history != wanted.history) {
    return Error(Code::kFailedPrecondition,
                 "min_revision is from another history: the graph has been restored or begun anew, "
                 "and is now at {}",
                 state.revision);
  }
  if (state.position.sequence >= wanted.sequence) return absl::OkStatus();
  if (!out_of_time) return std::nullopt;
  return Error(Code::kUnavailable,
               "min_revision did not arrive within {} seconds; this server is at {}",
               limits::kRevisionWait.count(), state.revision);
}

}  // namespace

StateOr Board::Latest() const {
  const std::lock_guard lock(mutex_);
  return LatestLocked();
}

StateOr Board::LatestLocked() const {
  if (closed_) return absl::UnavailableError("the server is shutting down");
  if (!state_) return withdrawn_;
  if (fresh_until_ != Clock::time_point::max() && Clock::now() > fresh_until_) {
    return absl::UnavailableError(
        "this replica has been out of touch with its database for longer than --max-staleness");
  }
  return state_;
}

std::shared_ptr<const State> Board::Peek() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

bool Board::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

absl::StatusOr<bool> Board::Reached(Revision revision) const {
  const std::optional<absl::Status> verdict = Verdict(Latest(), revision, false);
  if (verdict) RETURN_IF_ERROR(*verdict);
  return verdict.has_value();
}

void Board::Await(Revision revision, std::function<void(absl::Status)> done) {
  std::unique_lock lock(mutex_);
  std::optional<absl::Status> verdict = Verdict(LatestLocked(), revision, false);
  if (!verdict && waiters_.size() < limits::kRevisionWaiters) {
    waiters_.push_back({revision, Clock::now() + limits::kRevisionWait, std::move(done)});
    return;
  }
  lock.unlock();
  done(verdict ? *std::move(verdict)
               : absl::ResourceExhaustedError("overloaded: too many reads await a min_revision"));
}

void Board::Post(std::shared_ptr<const State> state, Clock::time_point fresh_until) {
  {
    const std::lock_guard lock(mutex_);
    state_.swap(state);
    fresh_until_ = fresh_until;
  }
  Settle();
}

void Board::Withdraw(std::string_view reason) {
  // It may hold the last reference to a whole graph, so it is dropped outside the lock.
  std::shared_ptr<const State> dropped;
  {
    const std::lock_guard lock(mutex_);
    state_.swap(dropped);
    withdrawn_ = Error(Code::kUnavailable, "{}", reason);
  }
  Settle();
}

void Board::Close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  Settle();
}

void Board::Settle() {
  std::vector<std::pair<std::function<void(absl::Status)>, absl::Status>> answers;
  {
    const std::lock_guard lock(mutex_);
    if (waiters_.empty()) return;
    const StateOr latest = LatestLocked();
    const Clock::time_point now = Clock::now();
    for (Waiter& waiter : std::exchange(waiters_, {})) {
      if (auto verdict = Verdict(latest, waiter.revision, now >= waiter.deadline)) {
        answers.emplace_back(std::move(waiter.done), *std::move(verdict));
      } else {
        waiters_.push_back(std::move(waiter));
      }
    }
  }
  for (auto& [done, verdict] : answers) done(std::move(verdict));
}

}  // namespace mutuals::engine
