find_package(fmt CONFIG REQUIRED)
# Mutuals is measured as it ships, allocator included.
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
set(allocator ${PROJECT_SOURCE_DIR}/server/cli/allocator.cc)

add_executable(make_graph make_graph.cc)
mutuals_target(make_graph)
target_link_libraries(make_graph PRIVATE fmt::fmt)

add_executable(empty_server empty_server.cc ${allocator})
mutuals_target(empty_server)
target_link_libraries(empty_server PRIVATE PkgConfig::JEMALLOC mutuals_client absl::synchronization)

# GraphBLAS is large, so only those who benchmark or lint install it.
add_executable(rank_bench EXCLUDE_FROM_ALL
  audience_bench.cc baseline.cc edge_list.cc graphblas_peer.cc learned_bench.cc rank_bench.cc
  ${allocator})
mutuals_target(rank_bench)
target_link_libraries(rank_bench PRIVATE
  PkgConfig::JEMALLOC mutuals_evaluate mutuals_edgelist absl::flat_hash_map graphblas)
# The baseline gets every advantage.
set_property(SOURCE baseline.cc PROPERTY COMPILE_OPTIONS -O3 -march=native)
