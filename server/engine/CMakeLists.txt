find_package(hwy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_library(mutuals_engine
  backup.cc
  engine.cc
  log_applier.cc
  revision.cc
  snapshot.cc
  snapshotter.cc
  state_machine.cc
  state_publisher.cc
  stored_timeline.cc
  tuned_model.cc
  write.cc
  write_admission.cc
  write_pipeline.cc)
mutuals_target(mutuals_engine)
target_link_libraries(mutuals_engine
  PUBLIC mutuals_core mutuals_metrics mutuals_store spdlog::spdlog
  PRIVATE hwy::hwy_contrib ZLIB::ZLIB)
