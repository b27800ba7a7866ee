// Tables in which not every row is a friendship.
#include <gmock/gmock.h>

#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kRequests =
    "user_id,friend_id,status\n1,2,accepted\n1,3,pending\n1,4,blocked\n";

// Two rows that differ in a third column.
std::string Table(std::string_view name, std::string_view first, std::string_view second) {
  return fmt::format("user_id,friend_id,{}\n1,2,{}\n1,3,{}\n", name, first, second);
}

auto StopsAt(const std::string& column) {
  return AllOf(HasSubstr("--where " + column + "="), HasSubstr("--all-rows"));
}

TEST(StatusColumn, StopsTheImportAndShowsItsValues) {
  EXPECT_THAT(Outcome(kRequests),
              AllOf(StopsAt("status"), HasSubstr(R"("accepted", "pending", "blocked")")));
  EXPECT_EQ(Outcome(kRequests, {.all_rows = true}), "1>2, 1>3, 1>4");
}

TEST(StatusColumn, IsKnownByItsName) {
  for (const char* name : {"Status", "state", "friendship_status", "requestState", "status_id",
                           "is_active", "isDeleted", "confirmed", "status:INT"}) {
    EXPECT_THAT(Outcome(Table(name, "0", "1")), StopsAt(name));
    EXPECT_EQ(Outcome(Table(name, "1", "1")), "1>2, 1>3") << name;
  }
  EXPECT_THAT(Outcome(Table("blocked", "f", "t")), StopsAt("blocked"));
  for (const char* name : {"weight", "recommended", "estate", "friended_at", "active_days"}) {
    EXPECT_EQ(Outcome(Table(name, "0", "1")), "1>2, 1>3") << name;
  }
}

TEST(StatusColumn, IsKnownByItsValues) {
  EXPECT_THAT(Outcome(Table("kind", "friend", "BLOCKED")), StopsAt("kind"));
  EXPECT_THAT(Outcome("1,2,accepted\n1,3,waiting\n"), StopsAt("3"));
  EXPECT_THAT(Outcome("1 2 kin\n1 3 pal\n1 4 mate\n1 5 pending\n"), HasSubstr("\"pending\""));
}

TEST(StatusColumn, MayVaryOnlyInTheLastRow) {
  std::string file = "from,to,status\n";
  for (int row = 0; row < 100'000; ++row) file += "1,2,accepted\n";
  EXPECT_THAT(Outcome(file + "1,3,pending\n"), StopsAt("status"));
}

TEST(DeletionTime, StopsTheImportIfOnlySomeRowsHaveOne) {
  for (const char* name : {"deleted_at", "removedAt", "ended_on", "deletionDate", "accepted_at"}) {
    for (const char* never : {"", "NULL", "\\N", "0", "0000-00-00 00:00:00", "9999-12-31"}) {
      EXPECT_THAT(Outcome(Table(name, never, "2024-01-31 10:00")), StopsAt(name)) << never;
      EXPECT_THAT(Outcome(Table(name, "1706695200", never)), StopsAt(name)) << never;
    }
    EXPECT_EQ(Outcome(Table(name, "", "")), "1>2, 1>3");
    EXPECT_EQ(Outcome(Table(name, "2024-01-31", "2025-02-01")), "1>2, 1>3");
  }
}

TEST(Where, TakesTheRowsThatMatch) {
  const Contents read = Read(kRequests, {.where = {{"Status", "accepted"}}}).value();
  EXPECT_EQ(read.pairs, (Pairs{{"1", "2"}}));
  EXPECT_EQ(read.summary.filtered_rows, 2);
  EXPECT_EQ(Outcome(kRequests, {.where = {{"3", "pending"}, {"status", "blocked"}}}), "1>3, 1>4");
  EXPECT_EQ(Outcome(Table("deleted_at", "", "2024-01-31"), {.where = {{"deleted_at", ""}}}), "1>2");
  EXPECT_THAT(Outcome(kRequests, {.where = {{"staus", "x"}}}), HasSubstr("no column is named"));
}

TEST(Where, SettlesOnlyItsOwnColumn) {
  const std::string_view file =
      "from,to,status,deleted_at\n1,2,accepted,\n1,3,accepted,2024-01-31\n1,4,pending,\n";
  EXPECT_THAT(Outcome(file, {.where = {{"status", "accepted"}}}), StopsAt("deleted_at"));
  EXPECT_EQ(Outcome(file, {.where = {{"status", "accepted"}, {"deleted_at", ""}}}), "1>2");
  EXPECT_EQ(Outcome(file, {.where = {{"status", "accepted"}}, .all_rows = true}), "1>2, 1>3");
  EXPECT_EQ(Outcome(file, {.where = {{"status", "pending"}}}), "1>4");
}

TEST(Where, NeedsNoIdsInTheRowsThatItLeavesOut) {
  EXPECT_EQ(Outcome("status,from,to\nok,1,2\ninvited,1,\n", {.where = {{"status", "ok"}}}), "1>2");
}

TEST(JsonLines, HasStatusKeysToo) {
  const std::string_view file = R"({"from":1,"to":2,"active":true}
{"active":false,"from":1,"to":3})";
  EXPECT_THAT(Outcome(file), StopsAt("active"));
  EXPECT_EQ(Outcome(file, {.where = {{"active", "true"}}}), "1>2");
  EXPECT_THAT(Outcome(file, {.where = {{"activ", "true"}}, .all_rows = true}),
              HasSubstr("no object has the key"));
}

TEST(JsonLines, NullAndAbsentKeysAreEmptyCells) {
  const std::string_view file = R"({"from":1,"to":2}
{"from":1,"to":3,"deleted_at":"2024-01-31"}
{"from":1,"to":4,"deleted_at":null})";
  EXPECT_THAT(Outcome(file.substr(0, file.rfind('\n'))), StopsAt("deleted_at"));
  EXPECT_EQ(Outcome(file, {.where = {{"deleted_at", ""}}}), "1>2, 1>4");
}

}  // namespace
}  // namespace mutuals::edgelist
