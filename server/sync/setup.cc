#include "server/sync/setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/sync/preflight.h"
#include "server/sync/replication_checks.h"
#include "server/sync/sql.h"

namespace mutuals::sync {
namespace {

using Step = Problem::Step;

// While a statement waits for a lock, the application's queries wait behind it.
constexpr char kBegin[] = "BEGIN;\nSET LOCAL lock_timeout = '2s';\n";

// A table that is still published elsewhere must keep its identity, and another sync may rely on
// the same rights and indexes.
constexpr char kReadPublication[] = R"(
  SELECT starts_with(comment, $2), statement, EXISTS (
    SELECT FROM pg_publication_tables WHERE pubname <> $1
    AND starts_with(statement, format('ALTER TABLE IF EXISTS %I.%I ', schemaname, tablename)))
    OR NOT starts_with(statement, 'ALTER TABLE') AND EXISTS (
      SELECT FROM pg_publication
      WHERE pubname <> $1 AND starts_with(obj_description(oid, 'pg_publication'), $2))
  FROM pg_publication p CROSS JOIN obj_description(p.oid, 'pg_publication') AS comment
  LEFT JOIN unnest(CASE WHEN starts_with(comment, $2)
                   THEN substr(comment, length($2) + 1)::text[] END) AS statement ON true
  WHERE pubname = $1)";

struct Publication {
  struct Undo {
    std::string statement;
    bool would_harm = false;
  };

  bool is_anothers = false;
  // In the order of the statements that they undo.
  std::vector<Undo> undos;
};

absl::StatusOr<Publication> ReadPublication(Database& database, const Config& config) {
  Publication publication;
  const auto read = [&](const pq::Row& row) {
    publication.is_anothers = !row.Boolean(0);
    if (!row.Bytes(1).empty()) {
      publication.undos.push_back({std::string(row.Bytes(1)), row.Boolean(2)});
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database.BeginInspection());
  RETURN_IF_ERROR(
      database.Query(kReadPublication, {pq::Text{config.name}, pq::Text{kSetupMark}}, read));
  RETURN_IF_ERROR(database.End());
  return publication;
}

std::string Comment(const std::string& text) {
  return "-- " + absl::StrReplaceAll(text, {{"\n", " "}, {"\r", " "}}) + "\n";
}

std::string Fixes(const Problems& problems, Step step) {
  std::string script;
  for (const Problem& problem : problems) {
    if (problem.step != step) continue;
    script += fmt::format("\n{}{}\n", Comment("Because " + problem.cause + ":"), problem.fix);
  }
  return script;
}

std::string NoteUndos(const Config& config, const Publication& publication,
                      const Problems& problems) {
  ArrayText undos;
  for (const Publication::Undo& undo : publication.undos) undos.Add(undo.statement);
  for (const Problem& problem : problems) {
    const bool is_noted =
        std::ranges::count(publication.undos, problem.undo, &Publication::Undo::statement) > 0;
    if (!problem.undo.empty() && !is_noted) undos.Add(problem.undo);
  }
  return fmt::format("\n-- For --print-teardown:\nCOMMENT ON PUBLICATION {} IS {};\n",
                     QuoteName(config.name), QuoteLiteral(kSetupMark + undos.text()));
}

}  // namespace

absl::StatusOr<std::string> SetupScript(const Config& config) {
  Database database(config);
  ASSIGN_OR_RETURN(const Preflight found, RunPreflight(database, config, Purpose::kFollow));
  Preflight unscripted;
  std::ranges::copy_if(found.problems, std::back_inserter(unscripted.problems),
                       [](const Problem& problem) { return problem.step == Step::kNone; });
  RETURN_IF_ERROR(unscripted.Check(Problem::Severity::kRefusesStart));
  if (found.problems.size() == unscripted.problems.size()) {
    return Comment("The database is ready for mutuals sync.");
  }
  ASSIGN_OR_RETURN(const Publication publication, ReadPublication(database, config));
  return fmt::format("{}{}{}{}\nCOMMIT;\n{}",
                     Comment("Prepares the database for mutuals sync. Run it as an administrator."),
                     kBegin, Fixes(found.problems, Step::kInTransaction),
                     publication.is_anothers ? "" : NoteUndos(config, publication, found.problems),
                     Fixes(found.problems, Step::kAfterTransaction));
}

absl::StatusOr<std::string> TeardownScript(const Config& config) {
  Database database(config);
  ASSIGN_OR_RETURN(const Publication publication, ReadPublication(database, config));
  const std::string drop = fmt::format("DROP PUBLICATION IF EXISTS {};", QuoteName(config.name));
  if (publication.is_anothers) {
    return Error(Code::kFailedPrecondition,
                 "--print-setup did not make the publication {}. If nothing else uses it, run {}",
                 config.name, drop);
  }
  // A table may lose its identity only together with the publication. The rest comes afterwards, so
  // that a table which has since been dropped stops nothing.
  std::string identities;
  std::string rest;
  for (const auto& [statement, would_harm] : publication.undos) {
    // In reverse, as a partition's index cannot go before its table's.
    (statement.starts_with("ALTER TABLE") ? identities : rest)
        .insert(0, would_harm ? Comment("Another publication may need this, so not: " + statement)
                              : statement + "\n");
  }
  return fmt::format(
      "{}{}{}\n{}COMMIT;\n\nSET lock_timeout = '2s';\n{}",
      Comment("Undoes the setup for mutuals sync. Stop sync, then run it as an administrator."),
      kBegin, drop, identities, rest);
}

}  // namespace mutuals::sync
