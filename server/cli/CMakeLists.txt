find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)

add_executable(mutuals
  main.cc

  access_flags.cc
  allocator.cc
  client.cc
  command_line.cc
  file_flags.cc
  listing.cc
  logging.cc
  output.cc
  progress.cc
  read_flags.cc
  replacement_file.cc
  store_flags.cc
  load/driver.cc
  load/results.cc
  load/scratch_nodes.cc
  load/viewers.cc
  load/workload.cc
  spool.cc

  commands/backup.cc
  commands/bench.cc
  commands/change.cc
  commands/evaluate.cc
  evaluate_file.cc
  evaluate_report.cc
  commands/export.cc
  commands/health.cc
  commands/import.cc
  import_send.cc
  import_spool.cc
  commands/inspect.cc
  commands/mutuals.cc
  commands/restore.cc
  commands/score.cc
  commands/serve.cc
  commands/stats.cc
  commands/suggest.cc
  suggest_all.cc
  suggestion_rows.cc
  commands/tune.cc
)
mutuals_target(mutuals)
set_target_properties(mutuals PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(SOURCE main.cc PROPERTY COMPILE_DEFINITIONS MUTUALS_VERSION="${PROJECT_VERSION}")
target_link_libraries(mutuals PRIVATE
  PkgConfig::JEMALLOC
  mutuals_client
  mutuals_edgelist
  mutuals_evaluate
  absl::flat_hash_map
  mutuals_health_proto
  mutuals_daemon
  mutuals_base
  absl::synchronization
  CLI11::CLI11
  PkgConfig::RE2
  nlohmann_json::nlohmann_json
)
