find_package(OpenSSL REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_library(mutuals_rpc
  auth.cc
  health.cc
  lane.cc
  large_messages.cc
  methods.cc
  read_runner.cc
  reflection.cc
  rpc_metrics.cc
  server.cc
  stream_call.cc
  unary_call.cc
  wire.cc
  handlers/inspect.cc
  handlers/pairs.cc
  handlers/streams.cc
  handlers/suggest.cc
  handlers/tune.cc
  handlers/validate.cc
  handlers/writes.cc)
mutuals_target(mutuals_rpc)
target_link_libraries(mutuals_rpc
  PUBLIC mutuals_engine
  PRIVATE mutuals_client mutuals_evaluate mutuals_health_proto ${GRPC_REFLECTION} absl::strings OpenSSL::Crypto)
