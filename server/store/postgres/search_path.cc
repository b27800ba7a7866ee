#include "server/store/postgres/search_path.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <vector>

namespace mutuals::store::postgres {
namespace {

// A row for each entry of the path, in order. "$user" is left out unless there is such a schema.
constexpr const char* kSelectPath = R"sql(
  WITH entries AS (
    SELECT word[1], word[1] IN ('$user', '"$user"') AS own, place
    FROM regexp_matches(current_setting('search_path'), '"(?:[^"]|"")+"|[^,"[:space:]]+', 'g')
         WITH ORDINALITY AS matches (word, place))
  SELECT coalesce(quote_ident(nspname), word), own::int::bigint,
         (nspname = ANY (current_schemas(false)))::int::bigint,
         (SELECT count(*) FROM pg_tables WHERE schemaname = nspname AND tablename = 'mutuals_tip')
  FROM entries LEFT JOIN pg_namespace
    ON oid = to_regnamespace(CASE WHEN own THEN quote_ident(current_user) ELSE word END)
  WHERE NOT own OR nspname IS NOT NULL ORDER BY place)sql";

struct Entry {
  std::string name;
  bool named_after_user;
  bool usable;
  bool has_graph;
};

}  // namespace

absl::StatusOr<std::string> ChooseSchema(Connection& connection) {
  std::vector<Entry> path;
  const RowSink add_entry = [&](const Row& row) {
    path.push_back(
        {std::string(row.Bytes(0)), row.Integer(1) != 0, row.Integer(2) != 0, row.Integer(3) != 0});
    return absl::OkStatus();
  };
  // Behind a pooler, the session's own setting may be one that another client left.
  RETURN_IF_ERROR(
      connection.Read({{"SET LOCAL search_path TO DEFAULT"}, {kSelectPath, {}, add_entry}}));
  // PostgreSQL passes over it too, and no graph is hidden by that.
  std::erase_if(path, [](const Entry& entry) {
    return entry.named_after_user && !entry.usable && !entry.has_graph;
  });
  if (path.empty()) return Error(Code::kFailedPrecondition, "search_path names no schema");

  const Entry& first = path.front();
  if (!first.usable) {
    return Error(Code::kFailedPrecondition,
                 "the schema {}, which comes first in search_path, does not exist or has not "
                 "granted USAGE to this role; create it, or name the graph's schema first",
                 first.name);
  }
  const auto taken = std::ranges::find(path, true, &Entry::has_graph);
  if (first.has_graph || taken == path.end()) return first.name;
  // "$user" is in the path by default, so nobody may have meant it to take the graph's place.
  if (first.named_after_user) {
    return Error(Code::kFailedPrecondition,
                 "the schema {} has a graph, but {} comes before it by default; set search_path to "
                 "the one that you mean",
                 taken->name, first.name);
  }
  spdlog::warn("the schema {} has a graph, which is not used: {} comes first in search_path",
               taken->name, first.name);
  return first.name;
}

}  // namespace mutuals::store::postgres
