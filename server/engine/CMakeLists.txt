add_library(mutuals_engine
  backup.cc
  board.cc
  committer.cc
  engine.cc
  follower.cc
  machine.cc
  snapshot.cc
  snapshotter.cc
  state.cc
  tuned_model.cc
  write.cc)
mutuals_target(mutuals_engine)
find_package(hwy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(mutuals_engine
  PUBLIC mutuals_core mutuals_metrics mutuals_storage_proto mutuals_store spdlog::spdlog
  PRIVATE absl::random_random hwy::hwy_contrib ZLIB::ZLIB)
