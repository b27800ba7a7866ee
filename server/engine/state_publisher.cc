#include "server/engine/state_publisher.h"

#include <algorithm>
#include <utility>

#include "server/base/limits.h"
#include "server/base/wall_clock.h"
#include "server/engine/tuned_model.h"
#include "server/metrics/shed.h"

namespace mutuals::engine {
namespace {

std::vector<metrics::Sample> AgesOf(const Feeds& feeds) {
  const graph::Time now = WallClockNow();
  std::vector<metrics::Sample> ages;
  for (const auto& [name, feed] : feeds) {
    if (!feed.as_of) continue;
    const std::chrono::duration<double> age = now - std::min(now, *feed.as_of);
    ages.push_back({{{"feed", name}}, age.count()});
  }
  return ages;
}

}  // namespace

StatePublisher::StatePublisher(const Options& options, bool shared, metrics::Registry& registry)
    : shared_(shared),
      max_staleness_(options.max_staleness_seconds),
      shed_(metrics::AddShedCounter(registry, "revision_waiters")) {
  AddGauges(registry);
}

absl::StatusOr<StatePtr> StatePublisher::Read(const ReadRequest& request) const {
  const MutexLock lock(mutex_);
  ASSIGN_OR_RETURN(const bool ready, CanAnswer(request));
  return ready ? state_ : nullptr;
}

void StatePublisher::Await(const ReadRequest& request, std::function<void(absl::Status)> done) {
  absl::Status outcome;
  {
    const MutexLock lock(mutex_);
    const absl::StatusOr<bool> ready = CanAnswer(request);
    if (ready.value_or(true)) {
      outcome = ready.status();
    } else if (waiters_.size() >= limits::kRevisionWaiters) {
      shed_.Add();
      outcome = absl::ResourceExhaustedError("overloaded: too many reads are waiting for a write");
    } else {
      waiters_.push_back({&request, Clock::now() + limits::kRevisionWait, std::move(done)});
      return;
    }
  }
  done(std::move(outcome));
}

absl::Status StatePublisher::serving() const {
  const MutexLock lock(mutex_);
  return CheckServing();
}

bool StatePublisher::closed() const {
  const MutexLock lock(mutex_);
  return closed_;
}

StatePtr StatePublisher::Peek() const {
  const MutexLock lock(mutex_);
  return state_;
}

void StatePublisher::Publish(StatePtr state, Clock::time_point synced_at) {
  {
    const MutexLock lock(mutex_);
    state_.swap(state);
    synced_at_ = synced_at;
    refusal_ = absl::OkStatus();
  }
  AnswerWaiters();
}

void StatePublisher::Pause() { Drop(absl::OkStatus()); }

void StatePublisher::Withdraw(std::string_view reason) {
  Drop(Error(Code::kUnavailable, "{}", reason));
  AnswerWaiters();
}

void StatePublisher::Close() {
  {
    const MutexLock lock(mutex_);
    closed_ = true;
  }
  AnswerWaiters();
}

void StatePublisher::AnswerWaiters() {
  std::vector<std::pair<std::function<void(absl::Status)>, absl::Status>> answers;
  {
    const MutexLock lock(mutex_);
    if (waiters_.empty()) return;
    const Clock::time_point now = Clock::now();
    for (Waiter& waiter : std::exchange(waiters_, {})) {
      const absl::StatusOr<bool> ready = CanAnswer(*waiter.request);
      absl::Status outcome = waiter.request->caller->status();
      outcome.Update(ready.status());
      if (outcome.ok() && !*ready) {
        if (now < waiter.gives_up_at) {
          waiters_.push_back(std::move(waiter));
          continue;
        }
        outcome = TimedOut();
      }
      answers.emplace_back(std::move(waiter.done), std::move(outcome));
    }
  }
  for (auto& [done, outcome] : answers) done(std::move(outcome));
}

absl::Status StatePublisher::CheckServing() const {
  if (closed_) return absl::UnavailableError("the server is shutting down");
  RETURN_IF_ERROR(refusal_);
  if (!shared_ || Clock::now() - synced_at_ <= max_staleness_) return absl::OkStatus();
  return absl::UnavailableError(
      "this replica has been out of touch with its database for longer than --max-staleness");
}

absl::StatusOr<bool> StatePublisher::CanAnswer(const ReadRequest& request) const {
  using Progress = MinRevision::Progress;
  RETURN_IF_ERROR(CheckServing());
  if (!state_) return false;
  if (request.min_revision.empty()) return true;
  const Progress progress =
      request.min_revision.Compare(*state_->epochs, state_->position.sequence);
  if (progress <= Progress::kAhead) return progress == Progress::kReached;
  // It may be this replica that has the lost records. The write came before the read, so a state
  // that has been synced since would have it if the store did.
  if (shared_ && synced_at_ < request.arrived) return false;
  return Error(Code::kFailedPrecondition, "min_revision {}, and is now at {}",
               progress == Progress::kLost
                   ? "names a write that is gone: the store lost it, as in a failover"
                   : "is from another history: the graph has been restored or begun anew",
               state_->revision);
}

absl::Status StatePublisher::TimedOut() const {
  if (!state_) {
    return absl::UnavailableError("the server is short of memory, and is applying a write");
  }
  return Error(Code::kUnavailable,
               "min_revision did not arrive within {} seconds; this server is at {}",
               limits::kRevisionWait.count(), state_->revision);
}

void StatePublisher::Drop(absl::Status refusal) {
  // It may hold the last reference to a whole graph, so it outlasts the lock.
  StatePtr dropped;
  const MutexLock lock(mutex_);
  state_.swap(dropped);
  refusal_ = std::move(refusal);
}

void StatePublisher::AddGauges(metrics::Registry& registry) {
  const auto add = [&](const char* name, const char* help, uint64_t (*read)(const State&)) {
    // Between states the last value stands, since the graph has not become empty.
    registry.AddReading(name, help, [this, read, last = uint64_t{0}]() mutable {
      if (const StatePtr state = Peek()) last = read(*state);
      return last;
    });
  };
  add("mutuals_nodes", "Nodes that have an edge.",
      [](const State& state) { return state.view->counts().nodes; });
  add("mutuals_edges", "Edges.",
      [](const State& state) { return state.view->counts().of(graph::Relation::kEdge); });
  add("mutuals_model_outdated",
      "1 while a formula stands in for a model that another version fitted, otherwise 0.",
      [](const State& state) -> uint64_t { return state.model && state.model->outdated; });
  add("mutuals_revision", "Commits so far in the current history.",
      [](const State& state) { return state.position.sequence; });
  registry.AddReadings("mutuals_feed_age_seconds",
                       "Time since the moment up to which a feed has delivered its source.",
                       [this, last = std::make_shared<const Feeds>()]() mutable {
                         if (const StatePtr state = Peek()) last = state->feeds;
                         return AgesOf(*last);
                       });
  registry.AddReading("mutuals_serving", "1 while the server answers data calls, otherwise 0.",
                      [this] { return serving().ok(); });
  registry.AddReading(
      "mutuals_replica_lag_seconds",
      "Time since this replica last knew that it had every change. Zero unless on PostgreSQL.",
      [this] {
        const MutexLock lock(mutex_);
        return shared_ ? std::chrono::duration<double>(Clock::now() - synced_at_).count() : 0;
      });
}

}  // namespace mutuals::engine
