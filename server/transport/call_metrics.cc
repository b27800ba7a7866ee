#include "server/transport/call_metrics.h"

namespace mutuals::transport {

CallMetrics::CallMetrics(metrics::Registry& registry,
                         const google::protobuf::MethodDescriptor& method, metrics::Labels labels) {
  const char* type = method.client_streaming()   ? "client_stream"
                     : method.server_streaming() ? "server_stream"
                                                 : "unary";
  labels.insert(labels.begin(), {{"grpc_type", type},
                                 {"grpc_service", method.service()->full_name()},
                                 {"grpc_method", method.name()}});
  started_ = &registry.AddCounter("grpc_server_started_total", "Calls that have arrived.", labels);
  seconds_ = &registry.AddHistogram("grpc_server_handling_seconds",
                                    "Time from a call's arrival to its outcome.", labels);
  // In the order of their numbers, and spelt as Go spells them.
  constexpr const char* kCodes[] = {
      "OK",       "Canceled",       "Unknown",          "InvalidArgument",   "DeadlineExceeded",
      "NotFound", "AlreadyExists",  "PermissionDenied", "ResourceExhausted", "FailedPrecondition",
      "Aborted",  "OutOfRange",     "Unimplemented",    "Internal",          "Unavailable",
      "DataLoss", "Unauthenticated"};
  for (size_t code = 0; code < handled_.size(); ++code) {
    metrics::Labels with_code = labels;
    with_code.emplace_back("grpc_code", kCodes[code]);
    handled_[code] = &registry.AddCounter("grpc_server_handled_total",
                                          "Calls that have ended, by outcome.", with_code);
  }
}

}  // namespace mutuals::transport
