// Takes one unary call from its request's bytes to its reply, on the cheapest thread that keeps the
// server responsive. A transport derives from it to move the bytes.
//
// Handing a call to another thread costs more than most queries, so a small request is parsed and
// answered on the network thread that received it. Three things move it to a pool:
//
//  - A large request is parsed in the intake pool.
//  - When a network thread has spent most of its recent time ranking, reads go to the ordinary
//    pool. That leaves it time to refuse what cannot be served, and to answer health checks.
//  - A read that passes a fixed amount of work is abandoned and run again in the expensive pool,
//    whose threads yield to all others. While that has a backlog, a repeat goes straight there.
//
// Threading: one thread at a time has the call. The transport keeps it until the reply has gone.
#pragma once

#include <google/protobuf/arena.h>

#include <array>
#include <string>

#include "server/transport/read_runner.h"

namespace mutuals::transport {

class UnaryCall : public CancellableCall {
 protected:
  // `caller` must outlive this.
  UnaryCall(Dispatcher& dispatcher, Endpoint& endpoint, const Caller& caller);
  ~UnaryCall() = default;

  // Call this before reading the request, so that a stranger's takes no memory. If it is false,
  // the call has been answered.
  bool Authorize(std::string_view authorization);
  // Finds room for the bytes of the request that have arrived so far.
  absl::Status HoldRequest(size_t bytes);
  // Call this on the network thread, once the request has arrived.
  void Start(size_t request_bytes);
  // Ends the call, with the reply if `status` is OK.
  void Finish(absl::Status status);
  // Call this after Send, while Cancel still works.
  void OnReplyGone();

  // Parses the request's bytes, and frees them.
  virtual absl::Status TakeRequest(google::protobuf::Message& request) = 0;
  // Encodes and keeps `reply`, whose binary size has just been measured as `bytes`. Returns the
  // size of what it kept.
  virtual size_t KeepReply(const google::protobuf::Message& reply, size_t bytes) = 0;
  // Sends that, or frees it and sends the error. The call may be destroyed from then on.
  virtual void Send(const absl::Status& status) = 0;
  virtual std::string peer() const = 0;

 private:
  void Dispatch(bool on_network_thread);
  absl::Status StartWrite(const api::Method::WriteSteps& steps);
  absl::Status StartRead(bool on_network_thread);
  void Answer(Effort effort);
  void AnswerInPool(Effort effort);
  template <typename Step>
  void MoveTo(BoundedThreadPool& pool, Step step);

  absl::Status EncodeReply();
  void FreeMessages();
  void LogIfSlow(const absl::Status& status, Clock::time_point now);
  const api::Method::ReadSteps& read_steps() const;
  google::protobuf::ArenaOptions ArenaOptions();

  Dispatcher& dispatcher_;
  Endpoint& endpoint_;
  engine::ReadRequest read_;
  size_t wire_bytes_ = 0;
  size_t held_bytes_ = 0;
  // Only while the expensive pool has a backlog.
  std::optional<size_t> costly_key_;
  bool large_reply_ = false;
  // Enough for a page of ten suggestions.
  alignas(8) std::array<char, 3072> first_block_;
  google::protobuf::Arena arena_{ArenaOptions()};
  google::protobuf::Message* request_ = nullptr;
  google::protobuf::Message* reply_ = nullptr;
};

}  // namespace mutuals::transport
