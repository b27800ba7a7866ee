// Which column dates the edges, and what its cells mean.
#include <gmock/gmock.h>

#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kMorning = 1'706'693'400;  // 2024-01-31T09:30:00Z
const ReadOptions kChosen{.time_column = "time"};

std::string FileWith(std::string_view time) {
  return fmt::format("from,to,time\n1,2,{}\n2,3,2024-01-31T09:30:00Z\n", time);
}

std::string ColumnOf(std::string_view file, const ReadOptions& options = {}) {
  const std::optional<TimeSummary> times = Read(file, options).value().summary.times;
  return times ? times->column : "none";
}

TEST(TimeColumn, ReadsTheUsualForms) {
  for (const char* time :
       {"2024-01-31T09:30:00Z", "2024-01-31T10:30:00.000+01:00", "2024-01-31T09:30:00",
        "2024-01-31 09:30:00", "2024-01-31 04:30:00-05", "2024-01-31 15:00:00+05:30",
        "2024-01-31 10:30:00 +0100", "2024-01-31 09:30:00 UTC", "2024-01-31 09:30",
        "2024-01-31T09:30Z", "1706693400", "1706693400.0", "1706693400000"}) {
    EXPECT_THAT(Read(FileWith(time)).value().times, ElementsAre(kMorning, kMorning)) << time;
  }
  EXPECT_EQ(Read(FileWith("2024-01-31")).value().times[0], kMorning - 9.5 * 3'600);
}

TEST(TimeColumn, LeavesARowWithNoTimeUndated) {
  for (const char* time : {"", "NULL", "\\N", "0", "0000-00-00 00:00:00", "0001-01-01"}) {
    for (const ReadOptions& options : {ReadOptions(), kChosen}) {
      const Contents read = Read(FileWith(time), options).value();
      EXPECT_THAT(read.times, ElementsAre(std::nullopt, kMorning)) << time;
      EXPECT_EQ(read.summary.times.value().undated_rows, 1);
      EXPECT_EQ(read.summary.times.value().first_fault, "");
    }
  }
}

TEST(TimeColumn, FailsOverABadTimeOnlyIfTheColumnWasChosen) {
  for (const char* time : {"soon", "01/02/2024", "2024-02-30", "2019", "20240131", "-5",
                           "infinite-future", "2999-01-01", "9999999999"}) {
    const Contents read = Read(FileWith(time)).value();
    EXPECT_THAT(read.times, ElementsAre(std::nullopt, kMorning)) << time;
    EXPECT_THAT(read.summary.times.value().first_fault, HasSubstr("line 2: the time"));
    EXPECT_THAT(Outcome(FileWith(time), kChosen), HasSubstr("error: line 2: the time"));
  }
}

TEST(TimeColumn, IsDetectedOnlyByANameForWhenTheEdgeWasMade) {
  const auto under = [](std::string_view name) {
    return ColumnOf(fmt::format("from,to,{}\n1,2,2024-01-31\n", name));
  };
  for (const char* name : {"created_at", "createdAt", "Created", "creationDate:DATETIME", "since",
                           "date_created", "created_at_ms", "accepted_at", "timestamp", "Time"}) {
    EXPECT_EQ(under(name), name);
  }
  for (const char* name : {"deleted_at", "expires_at", "updated_at", "birthday", "birth_date",
                           "user_created_at", "created_by", "last_seen", "accepted", "times_met"}) {
    EXPECT_EQ(under(name), "none") << name;
  }
  EXPECT_EQ(ColumnOf("time,from,to,created_at\n2024-01-31,1,2,2024-01-31\n"), "created_at");
}

TEST(TimeColumn, IsDetectedWithNoHeaderOnlyIfNothingElseFits) {
  EXPECT_EQ(ColumnOf("1 2 1082040961\n2 3 1082155839\n"), "3");
  EXPECT_EQ(ColumnOf("% asym\n1 2 1 1082008561\n2 3 1 1082123439\n"), "4");
  EXPECT_EQ(ColumnOf("1 2 1159660800\n2 3 1159660800\n"), "3");  // Midnight.
  EXPECT_EQ(ColumnOf("1,1082040961,2024-01-31 09:30:00\n"), "3");
  for (const char* file : {
           "1 2 1000000001\n2 3 1000000002\n",                       // Serial numbers.
           "1 2 1082040961\n2 3 7082155839\n",                       // Ten digits, but no time.
           "1 2 1082040961\n2 3 5\n",                                // Weights.
           "1 1282040961 1082040961\n1 3 1182155839\n",              // More ids.
           "1,2,1987-01-31\n2,3,2004-01-31\n",                       // Birthdays.
           "1,2,2024-01-31,2024-02-01\n2,3,2024-01-31,2024-02-02\n"  // Either could be the one.
       }) {
    EXPECT_EQ(ColumnOf(file, {.source_column = "1", .target_column = "2", .all_rows = true}),
              "none")
        << file;
  }
}

TEST(TimeColumn, IsOnlyForEdgesAndCanBeTurnedOff) {
  EXPECT_EQ(ColumnOf(FileWith("0"), {.undated = true}), "none");
  EXPECT_EQ(ColumnOf(FileWith("0"), {.relation = Relation::kBlock}), "none");
}

TEST(TimeColumn, MayFirstAppearInALaterObject) {
  for (const ReadOptions& options : {ReadOptions(), kChosen}) {
    const Contents read =
        Read("{\"from\":1,\"to\":2}\n{\"from\":2,\"to\":3,\"time\":1706693400}\n", options).value();
    EXPECT_THAT(read.times, ElementsAre(std::nullopt, kMorning));
    EXPECT_EQ(read.summary.times.value().undated_rows, 1);
  }
}

TEST(TimeColumn, MustExistIfChosen) {
  EXPECT_THAT(Outcome("from,to\n1,2\n", kChosen), HasSubstr("no column is named"));
  EXPECT_THAT(Outcome(R"({"from":1,"to":2})", kChosen), HasSubstr("no object has the key"));
  EXPECT_THAT(Outcome("1 2\n", {.time_column = "3"}), HasSubstr("no row has a column 3"));
}

TEST(TimeColumn, MayHaveGapsUnlessTheyMeanAStatus) {
  EXPECT_EQ(Outcome("1,2,2024-01-31\n2,3,\\N\n", {.time_column = "3"}), "1>2, 2>3");
  EXPECT_THAT(Outcome("from,to,accepted_at\n1,2,2024-01-31\n2,3,\n", {.time_column = "3"}),
              HasSubstr("may say which rows count"));
}

TEST(TimeColumn, GivesAnyNumberToACallerThatNeedsOnlyAnOrder) {
  const ReadOptions options{.time_column = "3", .any_number_is_time = true};
  EXPECT_THAT(Read("1 2 30\n2 3 -1.5\n3 4 0\n", options).value().times, ElementsAre(30, -1.5, 0));
}

}  // namespace
}  // namespace mutuals::edgelist
