find_package(PostgreSQL 14 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

add_library(mutuals_store
  blob.cc
  postgres/connection.cc
  postgres/listener.cc
  postgres/locks.cc
  postgres/schema.cc
  postgres/search_path.cc
  postgres/snapshot_writer.cc
  postgres/store.cc
  sqlite/data_directory.cc
  sqlite/database.cc
  sqlite/file.cc
  sqlite/progress_mark.cc
  sqlite/store.cc
  sqlite/tables.cc)
mutuals_target(mutuals_store)
target_link_libraries(mutuals_store
  PUBLIC mutuals_pq
  PRIVATE absl::cleanup absl::strings PkgConfig::ZSTD PostgreSQL::PostgreSQL protobuf::libprotobuf
          spdlog::spdlog SQLite::SQLite3 Threads::Threads ZLIB::ZLIB)
