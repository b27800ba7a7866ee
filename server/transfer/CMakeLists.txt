add_library(mutuals_transfer
  export.cc import.cc import_file.cc node_changes.cc replace.cc replacement_file.cc suggest_all.cc
  suggestion_rows.cc)
mutuals_target(mutuals_transfer)
target_link_libraries(mutuals_transfer PUBLIC mutuals_edgelist mutuals_reconcile)
