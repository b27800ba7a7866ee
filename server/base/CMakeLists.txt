find_package(simdjson CONFIG REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

add_library(mutuals_base
  input_file.cc interrupts.cc loopback.cc read_file.cc resources.cc span.cc spool.cc
  temporary_file.cc thread_pool.cc utf8.cc)
mutuals_target(mutuals_base)
target_link_libraries(mutuals_base
  PUBLIC absl::function_ref absl::random_random absl::statusor fmt::fmt mutuals_client
         mutuals_storage_proto
  PRIVATE absl::time PkgConfig::RE2 simdjson::simdjson)
