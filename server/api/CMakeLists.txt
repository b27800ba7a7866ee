add_library(mutuals_api
  changes.cc
  list_window.cc
  methods.cc
  page_cache.cc
  paging.cc
  parse.cc
  ranking_metrics.cc
  suggestion_page.cc
  validate.cc

  add_edges.cc
  backup.cc
  batch_suggest_friends.cc
  export.cc
  get_node.cc
  get_stats.cc
  import_edges.cc
  list_links.cc
  list_mutuals.cc
  list_nodes.cc
  remove_edges.cc
  score_pairs.cc
  suggest_friends.cc
  tune.cc
  write.cc)
mutuals_target(mutuals_api)
target_link_libraries(mutuals_api PUBLIC mutuals_engine PRIVATE mutuals_evaluate absl::strings)
