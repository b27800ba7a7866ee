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
  for (const char* name : {"weight", "recommended", "estate", "friended_at", "island", "model"}) {
    EXPECT_EQ(Outcome(Table(name, "0", "1")), "1>2, 1>3") << name;
  }
}

TEST(StatusColumn, IsKnownByItsValues) {
  EXPECT_THAT(Outcome(Table("kind", "friend", "BLOCKED")), StopsAt("kind"));
  EXPECT_THAT(Outcome("1,2,accepted\n1,3,waiting\n"), StopsAt("3"));
  EXPECT_THAT(Outcome("1 2 kin\n1 3 pal\n1 4 mate\n1 5 pending\n"), HasSubstr("\"pending\""));
}

TEST(StatusColumn, IsKnownByAnyWordOfItsName) {
  for (const char* name : {"Is Blocked?", "Accepted?", "Accepted (Y/N)", "Status (current)",
                           "status_name", "deleted_yn", "deleted_at_ms", "del_flag", "is_friend",
                           "isFriend", "ISDELETED", "deletedat", "Friends?", "blocked2"}) {
    EXPECT_THAT(Outcome(Table(name, "0", "1")), HasSubstr("--all-rows")) << name;
    EXPECT_EQ(Outcome(Table(name, "0", "1"), {.where = {{name, "1"}}}), "1>3") << name;
  }
  EXPECT_EQ(Outcome("host_id,invited_user_id\n1,2\n1,3\n"), "1>2, 1>3");
}

TEST(StatusColumn, HasItsNameEscaped) {
  EXPECT_THAT(Outcome(Table("status\x1b", "0", "1")), StopsAt(R"("status\x1b")"));
}

TEST(StatusColumn, IsKnownByAWordOfAValue) {
  for (const char* value : {"PENDING_OUTGOING", "BLOCKED_BY_USER", "Pending request", "block",
                            "request", "friendRequest", "soft-deleted"}) {
    EXPECT_THAT(Outcome(Table("kind", "friend", value)), StopsAt("kind")) << value;
  }
}

TEST(StatusColumn, IsNotFreeTextOrNames) {
  EXPECT_EQ(Outcome(Table("note", "Blockley", "we met at a block party")), "1>2, 1>3");
  std::string file = Table("nick", "Jo Block", "Block");
  for (int row = 0; row < 30; ++row) file += fmt::format("1,2,Ana {}\n", row);
  EXPECT_TRUE(Read(file).ok());
  EXPECT_THAT(Outcome(file + "1,2,pending\n"), HasSubstr("\"pending\""));
}

TEST(StatusColumn, WithNoNameIsKnownByFlagsOrByTimesWithGaps) {
  for (const char* file :
       {"1\t2\t\\N\n1\t3\t2024-01-31 10:00:00+00\n", "1,2,\n1,3,1706695200\n",
        "1,2,2024-01-31\n1,3,\n", "1,2,2024-01-31\n1,3,NULL\n", "1,2,2024-01-31\n1,3,9999-12-31\n",
        "1\t2\tt\n1\t3\tf\n", "1,2,True\n1,3,False\n"}) {
    EXPECT_THAT(Outcome(file), StopsAt("3")) << file;
    EXPECT_EQ(Outcome(file, {.all_rows = true}), "1>2, 1>3") << file;
  }
  EXPECT_EQ(Outcome("1,2,t,2024-01-31,5\n1,3,t,2025-02-01,\n"), "1>2, 1>3");
}

TEST(StatusColumn, MayVaryOnlyInTheLastRow) {
  std::string file = "from,to,status\n";
  for (int row = 0; row < 100'000; ++row) file += "1,2,accepted\n";
  EXPECT_THAT(Outcome(file + "1,3,pending\n"), StopsAt("status"));
}

TEST(DeletionTime, StopsTheImportIfOnlySomeRowsHaveOne) {
  for (const char* name : {"deleted_at", "removedAt", "ended_on", "deletionDate", "accepted_at"}) {
    for (const char* never :
         {"", "NULL", "\\N", "0", "0000-00-00 00:00:00", "9999-12-31", "1900-01-01", "1753-01-01",
          "1969-12-31 19:00", "2099-12-31", "12/31/9999", "253402300799", "2147483647"}) {
      EXPECT_THAT(Outcome(Table(name, never, "2024-01-31 10:00")), StopsAt(name)) << never;
      EXPECT_THAT(Outcome(Table(name, "1706695200", never)), StopsAt(name)) << never;
    }
    EXPECT_EQ(Outcome(Table(name, "", "")), "1>2, 1>3");
  }
}

TEST(DeletionTime, StopsTheImportWheneverItVaries) {
  for (const char* name : {"deleted_at", "removedAt", "ended_on", "deletion_date", "valid_to"}) {
    EXPECT_THAT(Outcome(Table(name, "2000-01-01", "2025-02-01")), StopsAt(name));
  }
}

TEST(OtherTime, MayVaryIfEveryRowHasOne) {
  for (const char* name : {"accepted_at", "created_at", "status_changed_at", "deletionDate:DATE"}) {
    for (const char* time : {"2025-02-01T10:00:00Z", "31/01/2024 10:00", "1 Feb 2025", "1706695200",
                             "1706695200123", "1706695200.5", "20240131100000"}) {
      EXPECT_EQ(Outcome(Table(name, "2024-01-31", time)), "1>2, 1>3") << name << time;
    }
  }
}

TEST(Where, FailsIfNoRowMatches) {
  EXPECT_THAT(Outcome(Table("status", "ok", "\x1b[31m"), {.where = {{"status", "OK"}}}),
              AllOf(HasSubstr("no row matches"), HasSubstr(R"("ok", "\x1b[31m")")));
  EXPECT_THAT(Outcome(R"({"from":1,"to":2,"on":true})", {.where = {{"on", "1"}}}),
              AllOf(HasSubstr("no row matches"), HasSubstr(R"("true")")));
  EXPECT_EQ(Outcome("from,to,status\n", {.where = {{"status", "ok"}}}), "");
}

TEST(Where, NamesNoIdColumn) {
  for (const char* header : {"id,user_id,friend_id", "id,user,pal", "id,buyer,seller"}) {
    for (const char* name : {"blocked", "shop"}) {
      const std::string file = fmt::format("{},{}\n7,1,2,0\n8,1,3,1\n", header, name);
      const bool certain =
          file.find("blocked") != std::string::npos || file.starts_with("id,user_id");
      EXPECT_THAT(Outcome(file, {.where = {{name, "0"}}}), HasSubstr(certain ? "1>2" : "--columns"))
          << file;
    }
  }
  EXPECT_EQ(Outcome("5,2,70\n6,3,80\n7,4,90\n", {.where = {{"3", "70"}}}), "5>2");
}

TEST(Where, DoesNotChooseAmongUnfamiliarColumns) {
  EXPECT_THAT(Outcome("mentor,pupil,school\nana,bo,x\nana,cy,y\n",
                      {.header = true, .where = {{"mentor", "ana"}}}),
              testing::HasSubstr("--columns"));
}

TEST(Where, MayNameAnIdColumnThatIsCertain) {
  EXPECT_EQ(Outcome("from,to,shop\n1,2,9\n3,4,9\n", {.where = {{"from", "1"}}}), "1>2");
  EXPECT_EQ(Outcome("id,user_id,friend_id\n7,1,2\n8,3,4\n", {.where = {{"user_id", "1"}}}), "1>2");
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
