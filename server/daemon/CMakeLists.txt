add_library(mutuals_daemon credential_files.cc daemon.cc watched_file.cc)
mutuals_target(mutuals_daemon)
target_compile_definitions(mutuals_daemon PRIVATE MUTUALS_VERSION="${PROJECT_VERSION}")
target_link_libraries(mutuals_daemon
  PUBLIC mutuals_transport
  PRIVATE absl::strings mutuals_grpc mutuals_http)
