find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)

add_executable(mutuals
  access_flags.cc
  allocator.cc
  bench_report.cc
  command_line.cc
  connection_flags.cc
  evaluate_file.cc
  evaluate_report.cc
  file_flags.cc
  list_output.cc
  logging.cc
  main.cc
  output.cc
  progress.cc
  read_flags.cc
  store_flags.cc
  suggestion_report.cc
  times.cc

  commands/backup.cc
  commands/bench.cc
  commands/change.cc
  commands/evaluate.cc
  commands/explain.cc
  commands/export.cc
  commands/health.cc
  commands/import.cc
  commands/inspect.cc
  commands/mutuals.cc
  commands/policy.cc
  commands/restore.cc
  commands/score.cc
  commands/serve.cc
  commands/stats.cc
  commands/suggest.cc
  commands/sync.cc
  commands/tune.cc
)
mutuals_target(mutuals)
set_target_properties(mutuals PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE main.cc PROPERTY COMPILE_DEFINITIONS MUTUALS_VERSION="${PROJECT_VERSION}")
target_link_libraries(mutuals PRIVATE
  PkgConfig::JEMALLOC
  mutuals_evaluate
  mutuals_health_proto
  mutuals_daemon
  mutuals_loadgen
  mutuals_http
  mutuals_sync
  mutuals_transfer
  absl::flat_hash_map
  absl::synchronization
  absl::time
  CLI11::CLI11
  PkgConfig::RE2
  nlohmann_json::nlohmann_json
)
