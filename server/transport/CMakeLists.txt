find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson CONFIG REQUIRED)

add_library(mutuals_transport
  auth.cc
  bounded_thread_pool.cc
  call_metrics.cc
  connection_limit.cc
  costly_reads.cc
  credentials.cc
  dispatcher.cc
  message_budget.cc
  read_runner.cc
  tls.cc
  unary_call.cc)
mutuals_target(mutuals_transport)
target_link_libraries(mutuals_transport PUBLIC mutuals_api PRIVATE absl::hash Boost::headers OpenSSL::SSL)

add_library(mutuals_listener listener.cc)
mutuals_target(mutuals_listener)
target_link_libraries(mutuals_listener PUBLIC mutuals_base PRIVATE Boost::headers spdlog::spdlog)

add_library(mutuals_grpc
  grpc/anonymous_calls.cc
  grpc/call.cc
  grpc/health.cc
  grpc/reflection.cc
  grpc/server.cc
  grpc/streams.cc
  grpc/tls.cc
  grpc/unary.cc)
mutuals_target(mutuals_grpc)
target_link_libraries(mutuals_grpc
  PUBLIC mutuals_transport
  PRIVATE absl::flat_hash_map mutuals_health_proto mutuals_listener mutuals_reflection_proto)

add_library(mutuals_http
  http/connect.cc
  http/connection.cc
  http/error.cc
  http/flat_json.cc
  http/host_check.cc
  http/json_parser.cc
  http/json_printer.cc
  http/metrics_server.cc
  http/request_parser.cc
  http/server.cc)
mutuals_target(mutuals_http)
target_link_libraries(mutuals_http
  PUBLIC mutuals_transport
  PRIVATE absl::flat_hash_map absl::strings Boost::headers mutuals_listener
          nlohmann_json::nlohmann_json OpenSSL::SSL simdjson::simdjson)

# ThreadSanitizer ignores Asio's fences, and GCC warns of that. Asio's queues have mutexes too.
foreach(target mutuals_listener mutuals_http)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endforeach()
