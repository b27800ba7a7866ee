find_package(PostgreSQL 14 REQUIRED)

add_library(mutuals_pq connection.cc replication_connection.cc url.cc)
mutuals_target(mutuals_pq)
target_link_libraries(mutuals_pq PUBLIC mutuals_base PRIVATE absl::strings PostgreSQL::PostgreSQL)
