#include "server/sync/queries.h"

#include <fmt/format.h>

#include "server/base/limits.h"
#include "server/sync/sql.h"

// The operator's expressions stand only in subqueries over their one table, so that no name of ours
// can capture one of theirs. Each ends in a line break, in case it ends in a comment.
namespace mutuals::sync {
namespace {

std::string IsTrue(const std::string& sql, std::string_view if_absent = "true") {
  return sql.empty() ? std::string(if_absent) : fmt::format("({}\n) IS TRUE", sql);
}

// COALESCE takes a date or a timestamp, but refuses text, which could fail to convert on any row.
std::string AsTime(const std::string& sql) {
  return sql.empty() ? "NULL::timestamptz"
                     : fmt::format("COALESCE(({}\n), NULL::timestamptz)", sql);
}

// A value that is cut here is still too long to use.
std::string AsBoundedText(const std::string& sql) {
  return fmt::format("left(({}\n)::text, {})", sql, limits::kIdBytes + 1);
}

struct Id {
  std::string AsText() const {
    const bool is_short = type == IdType::kInteger || type == IdType::kUuid;
    return is_short ? sql + "::text" : AsBoundedText(sql);
  }

  std::string sql;
  IdType type = IdType::kText;
};

// Whether the two are the same as text, in a form that can use an index on `column` and that no
// value of `other` can make fail.
std::string Matches(const Id& column, const Id& other) {
  const std::string text = other.sql + "::text";
  const bool same_type = column.type == other.type;
  switch (column.type) {
    case IdType::kInteger:
      if (same_type) break;
      return fmt::format(
          "{0} = CASE WHEN {1} ~ '^(0|-?[1-9][0-9]{{0,18}})$' THEN CASE WHEN {1}::numeric BETWEEN "
          "{2} AND {3} THEN {1}::bigint END END",
          column.sql, text, INT64_MIN, INT64_MAX);
    case IdType::kUuid:
      if (same_type) break;
      return fmt::format(
          "{0} = CASE WHEN {1} ~ '^[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}$' THEN "
          "{1}::uuid END",
          column.sql, text);
    case IdType::kNumeric:
      return fmt::format(
          "{0} = CASE WHEN {1} ~ '^-?[0-9]{{1,255}}([.][0-9]{{1,255}})?$' THEN {1}::numeric END "
          "AND "
          "{0}::text = {1}",
          column.sql, text);
    case IdType::kPaddedText:
      return fmt::format("{0} = {1}::bpchar AND {0}::text = {1}", column.sql, text);
    case IdType::kText:
    case IdType::kEnum:
      return fmt::format("{}::text = {}", column.sql, text);
  }
  return fmt::format("{} = {}", column.sql, other.sql);
}

// Of the subquery that is named `r`.
Id IdOf(const Table& table, size_t column) {
  return {fmt::format("r.id{}", column + 1), table.id_types[column]};
}

std::string UserRows(const Table& table) {
  const TableConfig& config = *table.config;
  std::string labels;
  for (size_t i = 0; const auto& [key, sql] : config.labels) {
    labels += fmt::format(", {} AS label{}", AsBoundedText(sql), i++);
  }
  return fmt::format(
      "(SELECT {} AS id1, {} AS present, {} AS suggestible, {} AS usable, {} AS time{} FROM {} "
      "WHERE NOT {})",
      QuoteName(config.id_columns[0]), IsTrue(config.where), IsTrue(config.suggestible),
      IsTrue(config.usable_as_mutual), AsTime(config.time), labels, table.name(),
      IsTrue(config.erased, "false"));
}

// In doubt, a row that protects someone counts, and any other does not.
std::string PairRows(const Table& table) {
  const TableConfig& config = *table.config;
  return fmt::format("(SELECT {} AS id1, {} AS id2, {} AS time FROM {} WHERE ({}\n){})",
                     QuoteName(config.id_columns[0]), QuoteName(config.id_columns[1]),
                     AsTime(config.time), table.name(),
                     config.where.empty() ? "true" : config.where,
                     IsProtective(config.kind) ? " IS NOT FALSE" : "");
}

std::string UserQuery(const Table& table, const std::string& join) {
  std::string labels;
  for (size_t i = 0; i < table.config->labels.size(); ++i) labels += fmt::format(", r.label{}", i);
  return fmt::format("SELECT {}, r.present, r.suggestible, r.usable, r.time{} FROM {} AS r{}",
                     IdOf(table, 0).AsText(), labels, UserRows(table), join);
}

std::string PairQuery(const Schema& schema, const Table& table, std::string joins) {
  const Kind kind = table.kind();
  const bool outlasts_withdrawal = kind == Kind::kBlocks || kind == Kind::kDismissals;
  const size_t users = schema.nodes() == nullptr ? 0 : InfoOf(kind).users_in_pair;
  std::string exist = "true";
  std::string allow = "true";
  for (size_t i = 0; i < users; ++i) {
    const std::string user = fmt::format("u{}", i + 1);
    joins += fmt::format(" LEFT JOIN {} AS {} ON {}", UserRows(*schema.nodes()), user,
                         Matches({user + ".id1", schema.nodes()->id_types[0]}, IdOf(table, i)));
    exist += fmt::format(" AND {}.id1 IS NOT NULL", user);
    if (!outlasts_withdrawal) allow += fmt::format(" AND {}.present", user);
  }
  // Each column costs the database time, even a constant one.
  return fmt::format("SELECT {}, {}{}{} FROM {} AS r{}", IdOf(table, 0).AsText(),
                     IdOf(table, 1).AsText(), table.config->time.empty() ? "" : ", r.time",
                     users == 0 ? "" : fmt::format(", {}, {}", exist, allow), PairRows(table),
                     joins);
}

std::string JoinOnId(const Table& table, size_t column) {
  return " JOIN unnest($1::text[]) AS k (id) ON " + Matches(IdOf(table, column), {"k.id"});
}

}  // namespace

std::string AllRowsQuery(const Schema& schema, const Table& table) {
  return table.kind() == Kind::kNodes ? UserQuery(table, "") : PairQuery(schema, table, "");
}

std::string RowsByKeyQuery(const Schema& schema, const Table& table) {
  if (table.kind() == Kind::kNodes) return UserQuery(table, JoinOnId(table, 0));
  return PairQuery(
      schema, table,
      fmt::format(" JOIN unnest($1::text[], $2::text[]) AS k (id1, id2) ON {} AND {}",
                  Matches(IdOf(table, 0), {"k.id1"}), Matches(IdOf(table, 1), {"k.id2"})));
}

std::string KeysByUserQuery(const Table& table, size_t column) {
  return fmt::format("SELECT {}, {} FROM {} AS r{}", IdOf(table, 0).AsText(),
                     IdOf(table, 1).AsText(), PairRows(table), JoinOnId(table, column));
}

std::vector<ExpressionCheck> ExpressionChecks(const Table& table) {
  const TableConfig& config = *table.config;
  std::vector<ExpressionCheck> checks;
  // As a condition, an expression can neither aggregate nor return several rows.
  const auto add = [&](std::string key, const std::string& sql, const std::string& value) {
    if (sql.empty()) return;
    checks.push_back({std::move(key), fmt::format("SELECT FROM {} WHERE ({}) IS NULL LIMIT 0",
                                                  table.name(), value)});
  };
  add("where", config.where, IsTrue(config.where));
  add("erased", config.erased, IsTrue(config.erased));
  add("suggestible", config.suggestible, IsTrue(config.suggestible));
  add("usable_as_mutual", config.usable_as_mutual, IsTrue(config.usable_as_mutual));
  add(config.kind == Kind::kNodes ? "active" : "time", config.time, AsTime(config.time));
  for (const auto& [key, sql] : config.labels) add("labels." + key, sql, AsBoundedText(sql));
  return checks;
}

}  // namespace mutuals::sync
