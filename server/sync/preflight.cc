#include "server/sync/preflight.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "server/sync/queries.h"
#include "server/sync/replication_checks.h"

namespace mutuals::sync {
namespace {

constexpr uint64_t kOldestVersion = 14;

// A name is that of a table on the search path, or else a schema, a dot and a table.
constexpr char kFindParts[] = R"(
  WITH RECURSIVE tree (oid, depth) AS (
    (SELECT c.oid, 0 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
       AND (relname = $1 AND pg_table_is_visible(c.oid) OR nspname || '.' || relname = $1)
     ORDER BY relname = $1 DESC LIMIT 1)
    UNION SELECT inhrelid, depth + 1 FROM tree JOIN pg_inherits ON inhparent = tree.oid)
  SELECT c.oid::bigint, format('%I.%I', nspname, relname), relkind::text
  FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
  ORDER BY depth, c.oid)";

// A domain counts as the type that it is built on.
constexpr char kFindColumns[] = R"(
  WITH RECURSIVE columns (name, position, type, exact) AS (
    SELECT attname::text, attnum, atttypid,
           (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation) IS NOT FALSE
    FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
    UNION SELECT name, position, typbasetype, exact
    FROM columns JOIN pg_type ON oid = type AND typtype = 'd')
  SELECT name, CASE typtype WHEN 'e' THEN 'enum' ELSE typname::text END
               || CASE WHEN exact THEN '' ELSE ' with a nondeterministic collation' END
  FROM columns JOIN pg_type ON oid = type AND typtype <> 'd' ORDER BY position)";

constexpr char kFindAccess[] = R"(
  SELECT quote_ident(current_user), relnamespace::regnamespace::text,
         has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(oid, 'SELECT'),
         row_security_active(oid)
  FROM pg_class WHERE oid = $1::oid)";

// Each of these is equal to another value only if their texts are.
const std::map<std::string, IdType> kIdTypes = {
    {"int2", IdType::kInteger},    {"int4", IdType::kInteger},      {"int8", IdType::kInteger},
    {"numeric", IdType::kNumeric}, {"uuid", IdType::kUuid},         {"text", IdType::kText},
    {"varchar", IdType::kText},    {"bpchar", IdType::kPaddedText}, {"enum", IdType::kEnum}};

template <typename... Args>
absl::Status Mistake(const TableConfig& config, fmt::format_string<Args...> format,
                     Args&&... args) {
  return Error(Code::kFailedPrecondition, "{} from {:?}: {}", InfoOf(config.kind).name,
               config.table, fmt::format(format, std::forward<Args>(args)...));
}

absl::Status ReadServer(Database& database, Schema& schema) {
  const std::string query = fmt::format(
      "SELECT current_setting('server_version_num')::bigint / 10000, {}, pg_is_in_recovery()",
      kServerId);
  return database.Query(query, {}, [&](const pq::Row& row) {
    schema.server_id = row.Bytes(1);
    schema.is_standby = row.Boolean(2);
    if (row.Integer(0) >= kOldestVersion) return absl::OkStatus();
    return Error(Code::kFailedPrecondition, "sync needs PostgreSQL {} or later, and this is {}",
                 kOldestVersion, row.Integer(0));
  });
}

absl::Status FindIdTypes(Database& database, Table& table) {
  const TableConfig& config = *table.config;
  std::vector<std::string> names;
  std::map<std::string, std::string> types;
  RETURN_IF_ERROR(database.Query(kFindColumns, {table.parts.front().oid}, [&](const pq::Row& row) {
    types[names.emplace_back(row.Bytes(0))] = row.Bytes(1);
    return absl::OkStatus();
  }));
  for (const std::string& column : config.id_columns) {
    if (!types.contains(column)) {
      return Mistake(config, "there is no column {:?}; the columns are {}", column,
                     fmt::join(names, ", "));
    }
    if (!kIdTypes.contains(types[column])) {
      return Mistake(config,
                     "the column {:?} is of type {}; name one that is an integer, numeric, uuid, "
                     "text, varchar, char or an enum",
                     column, types[column]);
    }
    table.id_types.push_back(kIdTypes.at(types[column]));
  }
  return absl::OkStatus();
}

absl::StatusOr<Table> FindTable(Database& database, const TableConfig& config) {
  Table table = {&config};
  RETURN_IF_ERROR(database.Query(kFindParts, {pq::Text{config.table}}, [&](const pq::Row& row) {
    table.parts.push_back(
        {static_cast<uint32_t>(row.Integer(0)), std::string(row.Bytes(1)), row.Bytes(2).front()});
    return absl::OkStatus();
  }));
  if (table.parts.empty()) {
    return Mistake(config,
                   "there is no such table on this role's search path. Case matters, and one in "
                   "another schema is written as \"schema.table\"");
  }
  RETURN_IF_ERROR(FindIdTypes(database, table));
  return table;
}

absl::Status CheckAccess(Database& database, const Table& table, Problems& problems) {
  return database.Query(kFindAccess, {table.parts.front().oid}, [&](const pq::Row& row) {
    const std::string_view role = row.Bytes(0);
    const auto require = [&](bool is_granted, const std::string& privilege) {
      if (is_granted) return;
      problems.push_back({.cause = fmt::format("the role {} lacks {}", role, privilege),
                          .fix = fmt::format("GRANT {} TO {};", privilege, role),
                          .step = Problem::Step::kInTransaction,
                          .undo = fmt::format("REVOKE {} FROM {};", privilege, role)});
    };
    require(row.Boolean(2), fmt::format("USAGE ON SCHEMA {}", row.Bytes(1)));
    require(row.Boolean(3), fmt::format("SELECT ON {}", table.name()));
    // Not for the script: if the application uses this role too, the fix would end its security.
    if (row.Boolean(4)) {
      problems.push_back(
          {.cause = fmt::format("row-level security on {} would hide rows from the role {}",
                                table.name(), role),
           .fix = fmt::format("make sure that only sync uses the role, and run ALTER ROLE {} "
                              "BYPASSRLS;",
                              role)});
    }
    return absl::OkStatus();
  });
}

// An error that is the query's own, and not the connection's or the server's, is the config's.
absl::Status Try(Database& database, const Table& table, std::string_view what,
                 const std::string& query) {
  absl::Status status = database.Query(query);
  const std::string category = pq::SqlState(status).substr(0, 2);
  if (std::ranges::count(std::array{"", "08", "40", "53", "57", "58"}, category) > 0) return status;
  return Mistake(*table.config, "{} is wrong. {}", what, MessageOf(status));
}

absl::Status CheckQueries(Database& database, const Schema& schema) {
  for (const Table& table : schema.tables) {
    for (const ExpressionCheck& check : ExpressionChecks(table)) {
      RETURN_IF_ERROR(Try(database, table, fmt::format("`{}`", check.key), check.query));
    }
    RETURN_IF_ERROR(Try(database, table, "the query", AllRowsQuery(schema, table) + " LIMIT 0"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Preflight> Inspect(Database& database, const Config& config, Purpose purpose) {
  Preflight found = {{&config}};
  RETURN_IF_ERROR(database.BeginInspection());
  RETURN_IF_ERROR(ReadServer(database, found.schema));
  for (const TableConfig& each : config.tables) {
    ASSIGN_OR_RETURN(Table table, FindTable(database, each));
    RETURN_IF_ERROR(CheckAccess(database, table, found.problems));
    found.schema.tables.push_back(std::move(table));
  }
  if (found.problems.empty()) RETURN_IF_ERROR(CheckQueries(database, found.schema));
  if (purpose == Purpose::kFollow) {
    RETURN_IF_ERROR(CheckReplication(database, found.schema, found.problems));
  }
  ASSIGN_OR_RETURN(found.schema.fingerprint, database.ReadFingerprint(found.schema));
  RETURN_IF_ERROR(database.End());

  // A config may list a table more than once.
  std::set<std::string> fixes;
  std::erase_if(found.problems,
                [&](const Problem& each) { return !fixes.insert(each.fix).second; });
  return found;
}

}  // namespace

absl::Status Preflight::Check(Problem::Severity refused) const {
  std::vector<std::string> lines;
  size_t scripted = 0;
  for (const Problem& problem : problems) {
    if (problem.severity < refused) continue;
    lines.push_back(problem.Describe());
    scripted += problem.step != Problem::Step::kNone;
  }
  if (lines.empty()) return absl::OkStatus();
  if (scripted > 0) {
    lines.push_back(fmt::format("--print-setup prints a script with {} of these fixes",
                                scripted == lines.size() ? "all" : "some"));
  }
  return Error(Code::kFailedPrecondition, "{}", fmt::join(lines, "\n"));
}

absl::StatusOr<Preflight> RunPreflight(Database& database, const Config& config, Purpose purpose) {
  absl::StatusOr<Preflight> found = Inspect(database, config, purpose);
  if (!found.ok()) database.Close();
  return found;
}

}  // namespace mutuals::sync
