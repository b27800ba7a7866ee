#include "server/loadgen/driver.h"

#include <sys/prctl.h>

#include <grpcpp/generic/generic_stub.h>

#include <cmath>
#include <deque>
#include <thread>

#include "server/base/mutex.h"
#include "server/base/thread_pool.h"

namespace mutuals::loadgen {
namespace {

using Clock = std::chrono::steady_clock;

// The longest that a sender sleeps before it looks at the stop flag.
constexpr std::chrono::milliseconds kStopPollInterval(50);

Clock::duration Seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// One connection's share of the load. One thread takes the replies. In a closed loop it also sends;
// at a fixed rate a second thread does, because a completion queue's timers tick in milliseconds.
class Connection {
 public:
  Connection(client::Client client, const Mix& mix, const Pace& pace, uint32_t index,
             const std::atomic<bool>& stop)
      : client_(std::move(client)),
        stub_(client_.channel()),
        workload_(mix, pace.seed + index),
        pace_(pace),
        index_(index),
        concurrency_((pace.concurrency + index) / pace.connections),
        stop_(stop) {}

  // Keeps the handshake out of the measurement.
  absl::Status Open() const { return client_.Call(&client::Stub::GetStats, {}).status(); }

  void Run(Clock::time_point start) {
    start_ = start;
    measured_from_ = start + Seconds(pace_.warmup_seconds);
    end_ = measured_from_ + Seconds(pace_.seconds);
    pace_.rate > 0 ? RunAtFixedRate() : RunClosedLoop();
    results_.elapsed = Clock::now() - measured_from_;
  }

  const Results& results() const { return results_; }

 private:
  struct Call {
    Clock::time_point due;
    bool is_write;
    std::unique_ptr<grpc::ClientContext> context;
    // Left unparsed, since the generator often shares its cores with the server.
    grpc::ByteBuffer reply;
    grpc::Status status;
  };

  bool IsOver(Clock::time_point now) const { return now >= end_ || stop_; }

  void RunClosedLoop() {
    for (uint32_t i = 0; i < concurrency_; ++i) Send(Clock::now());
    for (uint32_t in_flight = concurrency_; in_flight > 0;) {
      Receive();
      if (const Clock::time_point now = Clock::now(); IsOver(now)) {
        --in_flight;
      } else {
        Send(now);
      }
    }
  }

  void RunAtFixedRate() {
    ThreadPool sender("bench-send", 1);
    sender.Post([this] {
      SendOnSchedule();
      queue_.Shutdown();
    });
    while (Receive()) {
      const MutexLock lock(mutex_);
      if (in_flight_-- == concurrency_) has_room_.Signal();
    }
  }

  void SendOnSchedule() {
    // By default Linux ends a sleep up to 50 µs late, which would count as latency.
    prctl(PR_SET_TIMERSLACK, 1);
    for (uint64_t turn = index_;; turn += pace_.connections) {
      const Clock::time_point due = start_ + Seconds(turn / pace_.rate);
      for (auto now = Clock::now(); now < due && !IsOver(now); now = Clock::now()) {
        std::this_thread::sleep_until(std::min({due, end_, now + kStopPollInterval}));
      }
      if (due >= end_ || stop_) return;
      AwaitRoom();
      if (IsOver(Clock::now())) {
        const std::chrono::duration<double> behind =
            std::min(Clock::now(), end_) - std::max(due, measured_from_);
        results_.unsent =
            std::floor(std::max(behind.count(), 0.0) * pace_.rate / pace_.connections);
        return;
      }
      Send(due);
    }
  }

  // Counts one more call as in flight.
  void AwaitRoom() {
    const MutexLock lock(mutex_);
    while (in_flight_ == concurrency_) has_room_.Wait(mutex_);
    ++in_flight_;
  }

  void Send(Clock::time_point due) {
    const Workload::Call next = workload_.Next();
    auto* call = new Call{due, next.is_write, client_.NewCall()};  // Receive() takes it back.
    method_.resize(method_.rfind('/') + 1);
    method_ += next.rpc;
    const auto rpc = stub_.PrepareUnaryCall(call->context.get(), method_, next.request, &queue_);
    rpc->StartCall();
    rpc->Finish(&call->reply, &call->status, call);
  }

  // Waits for a reply and records it. False once the queue is shut down and empty.
  bool Receive() {
    void* tag = nullptr;
    if (bool ok = false; !queue_.Next(&tag, &ok)) return false;
    const std::unique_ptr<Call> call(static_cast<Call*>(tag));
    // Counting by the time of the reply keeps rates right when calls are slow.
    const Clock::time_point now = Clock::now();
    if (now < measured_from_) return true;
    Outcomes& outcomes = call->is_write ? results_.writes : results_.reads;
    outcomes.by_code[static_cast<Code>(call->status.error_code())].Add(now - call->due);
    if (outcomes.first_failure.ok()) outcomes.first_failure = client_.Explain(call->status);
    return true;
  }

  const client::Client client_;
  grpc::TemplatedGenericStub<google::protobuf::Message, grpc::ByteBuffer> stub_;
  grpc::CompletionQueue queue_;
  std::string method_ = fmt::format("/{}/", v1::MutualsService::service_full_name());
  Workload workload_;
  const Pace pace_;
  const uint32_t index_;
  const uint32_t concurrency_;
  const std::atomic<bool>& stop_;
  Clock::time_point start_;
  Clock::time_point measured_from_;
  Clock::time_point end_;
  Results results_;

  // For a fixed rate only.
  Mutex mutex_;
  CondVar has_room_;
  uint32_t in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

absl::StatusOr<Results> Drive(const client::Client& client, const Mix& mix, const Pace& pace,
                              const std::atomic<bool>& stop) {
  std::deque<Connection> connections;
  for (uint32_t i = 0; i < pace.connections; ++i) {
    RETURN_IF_ERROR(
        connections.emplace_back(client.WithNewConnection(), mix, pace, i, stop).Open());
  }
  {
    ThreadPool threads("bench", connections.size());
    const Clock::time_point start = Clock::now();
    for (Connection& connection : connections) {
      threads.Post([&connection, start] { connection.Run(start); });
    }
  }
  Results results;
  for (const Connection& connection : connections) results.Merge(connection.results());
  return results;
}

}  // namespace mutuals::loadgen
