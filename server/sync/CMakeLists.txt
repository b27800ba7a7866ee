find_package(tomlplusplus CONFIG REQUIRED)

add_library(mutuals_sync
  change_stream.cc
  config.cc
  database.cc
  feed_writer.cc
  follow.cc
  key_decoder.cc
  key_lookup.cc
  once.cc
  preflight.cc
  queries.cc
  reconciler.cc
  replication_checks.cc
  rows.cc
  sender.cc
  server_settings.cc
  session.cc
  setup.cc
  sync_metrics.cc)
mutuals_target(mutuals_sync)
target_link_libraries(mutuals_sync
  PUBLIC mutuals_metrics mutuals_pq mutuals_reconcile
  PRIVATE absl::flat_hash_set absl::strings spdlog::spdlog tomlplusplus::tomlplusplus)
