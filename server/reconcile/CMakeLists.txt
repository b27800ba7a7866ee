add_library(mutuals_reconcile
  change_set.cc difference.cc node_comparison.cc pair_comparison.cc)
mutuals_target(mutuals_reconcile)
target_link_libraries(mutuals_reconcile PUBLIC absl::flat_hash_map absl::hash mutuals_connection)
