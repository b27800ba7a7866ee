#include "server/sync/replication_checks.h"

#include <fmt/format.h>

#include <set>

#include "server/sync/sql.h"

namespace mutuals::sync {
namespace {

using Severity = Problem::Severity;
using Step = Problem::Step;

const std::string kServerFacts = fmt::format(R"sql(
  SELECT quote_ident(current_user), current_setting('wal_level') = 'logical',
    rolsuper OR rolreplication OR pg_has_role(to_regrole('rds_replication'), 'MEMBER') IS TRUE,
    to_regrole('rds_replication') IS NOT NULL,
    EXISTS (SELECT FROM regexp_matches(current_setting('synchronous_standby_names'),
                                       '"([^"]*)"|([^[:space:],()]+)', 'g') AS name
            WHERE lower(coalesce(name[1], name[2]))
                  IN ('*', lower(current_setting('application_name')))),
    (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1),
    current_setting('max_replication_slots')::bigint,
    EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1
            AND (NOT temporary OR database <> current_database())),
    EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1), {}
  FROM pg_roles WHERE rolname = current_user)sql",
                                             kSlotKeepsTooMuch);

// Columns that only some versions have are read through JSON. A table whose identity is FULL
// refuses updates if a publication leaves any of its columns out, as version 18 does by default
// with generated ones and always with virtual ones.
constexpr char kPartFacts[] = R"(
  WITH ids AS (SELECT attnum, attname, attgenerated FROM pg_attribute
               WHERE attrelid = $1::oid AND attname IN ($2, $3)),
       indexes AS (SELECT * FROM pg_index WHERE indrelid = $1::oid AND indisvalid),
       generated AS (SELECT attgenerated FROM pg_attribute
                     WHERE attrelid = $1::oid AND attgenerated <> '' AND NOT attisdropped
                       AND current_setting('server_version_num')::int >= 180000),
       others AS (SELECT to_jsonb(p) AS publication, to_jsonb(r) AS listing
                  FROM pg_publication p LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid
                  WHERE pubname <> $4 AND (pubupdate OR pubdelete) AND (puballtables
                    OR prrelid = $1::oid OR prrelid IN (SELECT pg_partition_ancestors($1::oid)))),
       leading_columns AS (SELECT attname FROM ids JOIN indexes ON indkey[0] = attnum
                           JOIN pg_class ON oid = indexrelid
                           WHERE indpred IS NULL
                             AND relam IN (SELECT oid FROM pg_am WHERE amname IN ('btree', 'hash')))
  SELECT relname::text, relnamespace::regnamespace::text,
    relpersistence = 'p', EXISTS (SELECT FROM ids WHERE attgenerated <> ''),
    CASE relreplident WHEN 'd' THEN 'DEFAULT' WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING'
      ELSE coalesce((SELECT format('USING INDEX %I', relname) FROM indexes
                     JOIN pg_class ON oid = indexrelid WHERE indisreplident), 'NOTHING') END,
    EXISTS (SELECT FROM indexes WHERE indisprimary AND indimmediate),
    EXISTS (SELECT FROM indexes WHERE indisprimary AND indimmediate
            AND (indkey::int2[])[0:indnkeyatts - 1] @> ARRAY(SELECT attnum FROM ids)),
    EXISTS (SELECT FROM others WHERE listing->>'prattrs' IS NOT NULL)
      OR EXISTS (SELECT FROM generated WHERE attgenerated = 'v')
      OR EXISTS (SELECT FROM generated, others WHERE publication->>'pubgencols' <> 's'),
    $2 IN (SELECT * FROM leading_columns), $3 IN (SELECT * FROM leading_columns),
    ARRAY(SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid
          WHERE indrelid = $1::oid AND NOT indisvalid)::text ~ '[{,]"?mutuals_'
  FROM pg_class WHERE oid = $1::oid)";

constexpr char kPublicationFacts[] = R"(
  SELECT current_setting('server_version_num')::int >= 180000, p.oid IS NOT NULL,
    starts_with(obj_description(p.oid, 'pg_publication'), $2),
    pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot AND NOT puballtables
      AND (coalesce(to_jsonb(p)->>'pubgencols', 's') = 's' OR NOT EXISTS (
             SELECT FROM pg_attribute WHERE attgenerated <> '' AND attrelid = ANY ($3::oid[])))
      AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE prpubid = p.oid
                      AND coalesce(to_jsonb(r)->>'prqual', to_jsonb(r)->>'prattrs') IS NOT NULL)
  FROM (SELECT) AS one LEFT JOIN pg_publication p ON pubname = $1)";

constexpr char kPublishedTables[] = R"(
  SELECT c.oid::bigint FROM pg_publication_tables JOIN pg_namespace n ON nspname = schemaname
  JOIN pg_class c ON relnamespace = n.oid AND relname = tablename WHERE pubname = $1)";

struct PartFacts {
  std::string bare_name;
  std::string schema;  // Quoted.
  bool is_logged = false;
  bool has_generated_id = false;
  // As ALTER TABLE spells it.
  std::string identity;
  bool has_primary_key = false;
  bool key_has_ids = false;
  bool full_breaks_updates = false;
  std::array<bool, 2> is_indexed = {};
  // As an interrupted setup leaves.
  bool has_unfinished_index = false;
};

class Checker {
 public:
  Checker(Database& database, Schema& schema, Problems& problems)
      : database_(database), schema_(schema), name_(schema.config->name), problems_(problems) {}

  absl::Status Run() {
    RETURN_IF_ERROR(database_.Query(kServerFacts, {pq::Text{name_}}, [&](const pq::Row& row) {
      CheckServer(row);
      return absl::OkStatus();
    }));
    for (const Table& table : schema_.tables) RETURN_IF_ERROR(CheckTable(table));
    // Last, as a table must have its identity before it is published.
    return CheckPublication();
  }

 private:
  void CheckServer(const pq::Row& row) {
    const std::string_view role = row.Bytes(0);
    if (!row.Boolean(1)) {
      problems_.push_back({.cause = "wal_level is not logical, and PostgreSQL must be restarted "
                                    "after that is changed",
                           .fix = "ALTER SYSTEM SET wal_level = logical;",
                           .step = Step::kAfterTransaction});
    }
    if (!row.Boolean(2)) {
      const bool is_rds = row.Boolean(3);
      problems_.push_back({.cause = fmt::format("the role {} may not replicate", role),
                           .fix = is_rds ? fmt::format("GRANT rds_replication TO {};", role)
                                         : fmt::format("ALTER ROLE {} REPLICATION;", role),
                           .step = Step::kInTransaction,
                           .undo = is_rds ? fmt::format("REVOKE rds_replication FROM {};", role)
                                          : fmt::format("ALTER ROLE {} NOREPLICATION;", role)});
    }
    if (row.Boolean(4)) {
      problems_.push_back(
          {.cause = "synchronous_standby_names matches sync, so commits could wait for it and not "
                    "for a real standby",
           .fix = "name the real standbys, as in ALTER SYSTEM SET synchronous_standby_names = "
                  "'standby1'; SELECT pg_reload_conf();"});
    }
    if (row.Integer(5) >= row.Integer(6)) {
      problems_.push_back({.cause = "no replication slot is free",
                           .fix = fmt::format("ALTER SYSTEM SET max_replication_slots = {}; and "
                                              "restart PostgreSQL",
                                              row.Integer(5) + 1)});
    }
    if (row.Boolean(7)) {
      problems_.push_back(
          {.cause = fmt::format("something else has a replication slot named {}", name_),
           .fix = fmt::format("choose another `name`, or if the slot is of no use, run SELECT "
                              "pg_drop_replication_slot('{}');",
                              name_)});
    }
    schema_.is_slot_taken = row.Boolean(8);
    if (row.Boolean(9)) {
      problems_.push_back({.cause = "the slot keeps too much of the log, so sync is letting it go",
                           .fix = "end the oldest write transaction in pg_stat_activity"});
    }
  }

  absl::StatusOr<PartFacts> ReadFacts(const Table& table, const Part& part) {
    const std::vector<std::string>& ids = table.config->id_columns;
    PartFacts facts;
    const auto read = [&](const pq::Row& row) {
      facts = {std::string(row.Bytes(0)),
               std::string(row.Bytes(1)),
               row.Boolean(2),
               row.Boolean(3),
               std::string(row.Bytes(4)),
               row.Boolean(5),
               row.Boolean(6),
               row.Boolean(7),
               {row.Boolean(8), row.Boolean(9)},
               row.Boolean(10)};
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(database_.Query(
        kPartFacts, {part.oid, pq::Text{ids.front()}, pq::Text{ids.back()}, pq::Text{name_}},
        read));
    return facts;
  }

  absl::Status CheckTable(const Table& table) {
    std::vector<PartFacts> facts;
    for (const Part& part : table.parts) {
      ASSIGN_OR_RETURN(facts.emplace_back(), ReadFacts(table, part));
      if (!IsReplicated(part, facts.back())) return absl::OkStatus();
    }
    const bool is_partitioned = table.parts.front().kind == 'p';
    if (is_partitioned && !facts.front().has_primary_key) {
      problems_.push_back(
          {Severity::kRefusesStart,
           fmt::format("{} is partitioned and has no primary key, so once it is published, updates "
                       "and deletes would fail on each new partition",
                       table.name()),
           fmt::format("ALTER TABLE {} ADD PRIMARY KEY (...);", table.name())});
    }
    // A new partition does not inherit FULL. A start must not depend on someone having seen to it.
    const bool was_set_up =
        is_partitioned && facts.front().has_primary_key && facts.front().identity == "FULL";
    for (size_t i = 0; i < facts.size(); ++i) {
      const bool is_tolerable = was_set_up && facts[i].identity == "DEFAULT";
      CheckIdentity(table.parts[i], facts[i],
                    is_tolerable ? Severity::kWarning : Severity::kRefusesStart);
    }
    // Without [nodes], rows are looked up only by both ids, which an index on either serves.
    const bool by_user = schema_.nodes() != nullptr;
    CheckIndexes(table, facts, 0, /*or_other=*/!by_user);
    if (by_user && InfoOf(table.kind()).users_in_pair == 2) {
      CheckIndexes(table, facts, 1, /*or_other=*/false);
    }
    return absl::OkStatus();
  }

  bool IsReplicated(const Part& part, const PartFacts& facts) {
    if (part.kind != 'r' && part.kind != 'p') {
      problems_.push_back(
          {.cause = fmt::format("{} is a view or a foreign table, whose changes are "
                                "not replicated",
                                part.name),
           .fix = "name the tables behind it, or run with --once on a schedule"});
    } else if (!facts.is_logged) {
      problems_.push_back(
          {.cause = fmt::format("{} is unlogged, so its changes are not replicated", part.name),
           .fix = fmt::format("ALTER TABLE {} SET LOGGED;", part.name)});
    } else if (facts.has_generated_id) {
      problems_.push_back(
          {.cause =
               fmt::format("an id column of {} is generated, so it is not replicated", part.name),
           .fix = "name the columns that it is made from"});
    } else {
      return true;
    }
    return false;
  }

  // An identity by index will not do, as updates fail once that index is dropped.
  void CheckIdentity(const Part& part, const PartFacts& facts, Severity severity) {
    if (facts.identity == "FULL" || (facts.identity == "DEFAULT" && facts.key_has_ids)) return;
    if (facts.full_breaks_updates) {
      return problems_.push_back(
          {severity,
           fmt::format("{} needs REPLICA IDENTITY FULL, but its updates would then fail, since it "
                       "has a virtual column or another publication leaves a column out",
                       part.name),
           fmt::format("give {} a primary key that holds its id columns, or publish every column "
                       "(ALTER PUBLICATION ... SET TABLE with no column list)",
                       part.name)});
    }
    problems_.push_back(
        {severity,
         fmt::format("the replica identity of {} is not FULL or a primary key that holds its id "
                     "columns, so a delete may not say whose row it was",
                     part.name),
         fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", part.name), Step::kInTransaction,
         fmt::format("ALTER TABLE IF EXISTS {} REPLICA IDENTITY {};", part.name, facts.identity)});
  }

  // Only a partition can be indexed without blocking writes. An index on the whole then takes those
  // over, and gives each new partition its own.
  void CheckIndexes(const Table& table, const std::vector<PartFacts>& facts, size_t column,
                    bool or_other) {
    const std::string& column_name = table.config->id_columns[column];
    bool is_missing = false;
    for (size_t i = facts.size(); i-- > 0;) {
      const Part& part = table.parts[i];
      const bool is_indexed = facts[i].is_indexed[column] || (or_other && facts[i].is_indexed[1]);
      if (is_indexed || (part.kind == 'p' && (i > 0 || !is_missing))) continue;
      is_missing = true;
      const std::string index = QuoteName(IndexName(part, facts[i], column_name, column));
      const std::string drop =
          fmt::format("DROP INDEX{} IF EXISTS {}.{};", part.kind == 'p' ? "" : " CONCURRENTLY",
                      facts[i].schema, index);
      const std::string definition =
          fmt::format("{} ON {} ({});", index, part.name, QuoteName(column_name));
      const std::string create =
          part.kind == 'p'
              ? fmt::format("SET lock_timeout = '2s'; CREATE INDEX {} RESET lock_timeout;",
                            definition)
              : "CREATE INDEX CONCURRENTLY " + definition;
      problems_.push_back(
          {Severity::kRefusesStart,
           fmt::format("no index of {} begins with {}, so every change would scan the table",
                       part.name, QuoteName(column_name)),
           facts[i].has_unfinished_index ? fmt::format("{} {}", drop, create) : create,
           Step::kAfterTransaction, drop});
    }
  }

  static std::string IndexName(const Part& part, const PartFacts& facts,
                               const std::string& column_name, size_t column) {
    constexpr size_t kNameBytes = 63;
    const std::string name = fmt::format("mutuals_{}_{}", facts.bare_name, column_name);
    return name.size() <= kNameBytes ? name : fmt::format("mutuals_{}_{}", part.oid, column);
  }

  // Returns whether it has every part that holds rows.
  absl::StatusOr<bool> ReadPublishedTables() {
    std::set<uint32_t> missing;
    for (const Table& table : schema_.tables) {
      for (const Part& part : table.parts) {
        if (part.kind != 'p') missing.insert(part.oid);
      }
    }
    RETURN_IF_ERROR(database_.Query(kPublishedTables, {pq::Text{name_}}, [&](const pq::Row& row) {
      if (missing.erase(row.Integer(0)) == 0) schema_.unlisted_oids.push_back(row.Integer(0));
      return absl::OkStatus();
    }));
    return missing.empty();
  }

  absl::Status CheckPublication() {
    ASSIGN_OR_RETURN(const bool has_every_table, ReadPublishedTables());
    std::set<std::string> tables;
    for (const Table& table : schema_.tables) tables.insert(table.name());
    const auto check = [&](const pq::Row& row) {
      const std::string create = fmt::format(
          "CREATE PUBLICATION {} FOR TABLE {}{};", QuoteName(name_), fmt::join(tables, ", "),
          row.Boolean(0) ? " WITH (publish_generated_columns = stored)" : "");
      const bool is_ours = row.Boolean(2);
      const auto replace = [&](Severity severity, std::string_view fault) {
        problems_.push_back(
            {severity, fmt::format("the publication {} {}", name_, fault),
             fmt::format("{}DROP PUBLICATION {}; {}",
                         is_ours ? "" : "choose another `name`, or if nothing uses it, run ",
                         QuoteName(name_), create),
             is_ours ? Step::kInTransaction : Step::kNone});
      };
      if (!row.Boolean(1)) {
        problems_.push_back({.cause = fmt::format("there is no publication named {}", name_),
                             .fix = create,
                             .step = Step::kInTransaction});
      } else if (!row.Boolean(3) || !has_every_table) {
        replace(Severity::kFatal,
                "does not carry every change of the config's tables, with no column list or row "
                "filter");
      } else if (!schema_.unlisted_oids.empty()) {
        replace(Severity::kRefusesStart,
                "has tables that the config did not list when sync started");
      }
      return absl::OkStatus();
    };
    return database_.Query(kPublicationFacts,
                           {pq::Text{name_}, pq::Text{kSetupMark}, pq::Text{schema_.Oids().text()}},
                           check);
  }

  Database& database_;
  Schema& schema_;
  const std::string& name_;
  Problems& problems_;
};

}  // namespace

absl::Status CheckReplication(Database& database, Schema& schema, Problems& problems) {
  return Checker(database, schema, problems).Run();
}

}  // namespace mutuals::sync
