find_package(hwy CONFIG REQUIRED)

add_library(mutuals_core
  graph/graph.cc
  graph/ids.cc
  graph/loader.cc
  graph/node_set.cc
  graph/node_set_editor.cc
  graph/popularity.cc
  graph/reserved_array.cc
  graph/view.cc
  rank/kernels.cc
  rank/learned/kernels.cc
  rank/learned/pool.cc
  rank/learned/reach.cc
  rank/learned/suggest.cc
  rank/pair.cc
  rank/scorer.cc
  rank/search.cc
  rank/suggest.cc)
add_library(mutuals::core ALIAS mutuals_core)
mutuals_target(mutuals_core)
# Fused multiply-adds would round differently from one CPU to the next.
target_compile_options(mutuals_core PRIVATE -ffp-contract=off)
target_link_libraries(mutuals_core PUBLIC absl::inlined_vector
                                   PRIVATE absl::cleanup absl::hash hwy::hwy)

add_subdirectory(evaluate)
