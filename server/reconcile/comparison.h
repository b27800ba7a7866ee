// Compares one kind of data on a server with its source, on disk.
//
// Threading: one thread may add what is wanted while another reads the server. Finish follows both.
#pragma once

#include <stop_token>
#include <string>

#include "server/client/client.h"
#include "server/reconcile/difference.h"
#include "server/reconcile/partitions.h"

namespace mutuals::reconcile {

inline absl::Status CheckStop(const std::stop_token& stop) {
  return stop.stop_requested() ? absl::CancelledError("stopped") : absl::OkStatus();
}

class Comparison {
 public:
  virtual ~Comparison() = default;

  virtual absl::Status ReadServer(const client::Client& client, const std::string& min_revision,
                                  const std::stop_token& stop) = 0;

  absl::StatusOr<Difference> Finish(const std::stop_token& stop) {
    Difference difference;
    for (size_t i = 0; i < Partitions::kCount; ++i) {
      RETURN_IF_ERROR(CheckStop(stop));
      RETURN_IF_ERROR(Compare(wanted_.Take(i), on_server_.Take(i), difference));
    }
    return difference;
  }

 protected:
  virtual absl::Status Compare(Spool wanted, const Spool& on_server, Difference& difference) = 0;

  Partitions wanted_;
  Partitions on_server_;
};

}  // namespace mutuals::reconcile
