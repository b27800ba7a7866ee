// Serves unary calls, each on the cheapest thread that keeps the server responsive.
//
// Handing a call to another thread costs more than most queries, so a small request is parsed and
// answered on the network thread that received it. Three things move it to a lane:
//
//  - A large request is parsed in the intake lane.
//  - When a network thread has spent most of its recent time ranking, reads go to the ordinary
//    lane. That leaves it time to refuse what cannot be served, and to answer health checks.
//  - A read that passes a fixed amount of work is abandoned and run again in the expensive lane,
//    whose threads yield to all others.
#pragma once

#include <grpcpp/completion_queue.h>

#include "server/rpc/backend.h"
#include "server/rpc/service.h"

namespace mutuals::rpc {

// Makes `queue` ready for calls to `endpoint`.
void AcceptUnaryCalls(Backend& backend, Service& service, Endpoint& endpoint,
                      grpc::ServerCompletionQueue& queue);

// The body of a network thread. It returns when `queue` has been shut down and drained.
void ServeUnaryCalls(grpc::ServerCompletionQueue& queue);

}  // namespace mutuals::rpc
