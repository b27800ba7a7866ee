// The thread that orders every change. It recovers, then takes writes from a bounded queue.
//
// Writes that arrive during one commit share the next, and so its sync. Commit takes such a group
// through each step: admit, log, apply, publish, reply. Nothing is refused once it is logged, and
// nothing is visible or acknowledged before. Under load, one group is applied on a second thread
// while the next is logged. When there is nothing to write, the thread follows other replicas.
//
// Threading: any thread may call the public functions.
#pragma once

#include <deque>
#include <thread>

#include "server/base/mutex.h"
#include "server/engine/log_applier.h"
#include "server/engine/serial_executor.h"
#include "server/engine/write_admission.h"

namespace mutuals::engine {

class WritePipeline {
 public:
  WritePipeline(const Options& options, store::Store* store, LogApplier& applier,
                metrics::Registry& registry);
  ~WritePipeline() { Stop(); }

  void Start();
  // Refuses the writes that are still queued.
  void Stop();

  // As in Engine.
  void Submit(PendingWrite pending);
  absl::Status failure() const;

  // Hints that another server has written.
  void Wake();

 private:
  struct Group {
    std::vector<PendingWrite> writes;
    // For each write, whether it is in the record, or why it was refused.
    std::vector<absl::StatusOr<bool>> logged;
    stored::Record record;
    Clock::time_point began;
  };

  // What the next record must follow. It is ahead of the applier while a group is being applied.
  struct LogEnd {
    store::Position position;
    Epoch epoch;
  };

  void Run();
  absl::Status Recover();
  // Nothing once it is time to stop. It waits only briefly, so the result may be empty.
  std::optional<std::vector<PendingWrite>> TakeWrites();

  void Commit(std::vector<PendingWrite> writes);
  absl::Status Log(Group& group);
  absl::Status Compose(const store::Position& tip, uint64_t instance, Group& group);
  AdmissionState StateFor(std::span<const PendingWrite> writes);
  std::optional<Epoch> NextEpoch(uint64_t instance) const;
  void Reply(const Group& group, std::span<const uint32_t> changed_counts);

  // The applier, once the apply thread is done with it.
  LogApplier& AwaitApplier();
  void NoteLogEnd();
  absl::Status CatchUp();
  void NoteStoreHealth(const absl::Status& status);
  absl::Status outage() const;
  bool HasQueued() const;

  store::Store* const store_;
  const bool shared_;
  LogApplier& applier_;
  WriteAdmission admission_;
  metrics::Histogram& commit_seconds_;
  metrics::Counter& changes_;
  metrics::Counter& shed_;

  LogEnd log_end_;
  // How many of the applier's rollbacks came before the last epoch that this server began.
  uint64_t rollbacks_covered_ = 0;
  bool applying_only_links_ = true;

  mutable Mutex mutex_;
  CondVar work_;
  std::deque<PendingWrite> queue_ ABSL_GUARDED_BY(mutex_);
  size_t queued_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // Why the store cannot take writes just now.
  absl::Status outage_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  SerialExecutor apply_thread_{"apply"};
  std::thread thread_;
};

}  // namespace mutuals::engine
