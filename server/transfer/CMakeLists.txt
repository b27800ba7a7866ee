add_library(mutuals_transfer
  disk_queue.cc export.cc import.cc node_changes.cc replacement_file.cc request_encoder.cc
  suggest_all.cc suggestion_rows.cc)
mutuals_target(mutuals_transfer)
target_link_libraries(mutuals_transfer PUBLIC mutuals_connection mutuals_edgelist)
