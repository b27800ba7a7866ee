find_package(nlohmann_json CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

add_library(mutuals_edgelist
  cells.cc column_names.cc delimiter.cc header.cc id_columns.cc
  json_lines.cc layout.cc lines.cc node_reader.cc node_table.cc reader.cc
  row_filter.cc rows.cc sample.cc time_column.cc writer.cc)
mutuals_target(mutuals_edgelist)
target_link_libraries(mutuals_edgelist
  PUBLIC mutuals_base absl::time PkgConfig::RE2
  PRIVATE absl::strings nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB
          ${CSV_LIBRARY})
