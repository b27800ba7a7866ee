find_package(hwy CONFIG REQUIRED)

add_library(mutuals_core
  graph/activity.cc
  graph/graph.cc
  graph/ids.cc
  graph/journal.cc
  graph/label_column.cc
  graph/label_scan.cc
  graph/labels.cc
  graph/loader.cc
  graph/node_set.cc
  graph/node_set_editor.cc
  graph/popularity.cc
  graph/reserved_array.cc
  graph/view.cc
  rank/eligibility.cc
  rank/explain.cc
  rank/id_resolver.cc
  rank/learned/features.cc
  rank/learned/kernels.cc
  rank/learned/neighborhood.cc
  rank/learned/pool.cc
  rank/learned/ranking.cc
  rank/learned/selection.cc
  rank/pair.cc
  rank/scorer.cc
  rank/scratch.cc
  rank/search/fill.cc
  rank/search/group_search.cc
  rank/search/kernels.cc
  rank/search/rotation.cc
  rank/search/search.cc
  rank/search/two_hop.cc
  rank/shortlist.cc
  rank/suggest.cc)
# What an embedding program includes, and what those include. Only these are installed.
target_sources(mutuals_core PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES
  graph/activity.h
  graph/graph.h
  graph/ids.h
  graph/journal.h
  graph/label_column.h
  graph/labels.h
  graph/node.h
  graph/node_set.h
  graph/pending_version.h
  graph/persistent_map.h
  graph/popularity.h
  graph/reserved_array.h
  graph/set_table.h
  graph/snoozes.h
  graph/tables.h
  graph/timeline.h
  graph/versioned_array.h
  graph/view.h
  rank/eligibility.h
  rank/explain.h
  rank/id_resolver.h
  rank/keep_if.h
  rank/label_condition.h
  rank/meter.h
  rank/model.h
  rank/pair.h
  rank/query.h
  rank/scorer.h
  rank/scratch.h
  rank/shortlist.h
  rank/suggest.h)
add_library(mutuals::core ALIAS mutuals_core)
mutuals_target(mutuals_core)
# Fused multiply-adds would round differently from one CPU to the next.
target_compile_options(mutuals_core PRIVATE -ffp-contract=off)
# The search is many instances of a few templates. By default GCC stops inlining once they have
# grown their file by two fifths, and leaves calls in its inner loops.
target_compile_options(mutuals_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=400>)
target_link_libraries(mutuals_core
  PUBLIC absl::btree absl::flat_hash_map absl::flat_hash_set absl::hash absl::inlined_vector
  PRIVATE absl::cleanup hwy::hwy)

add_subdirectory(evaluate)
