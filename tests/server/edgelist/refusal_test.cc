// Files that are malformed, or that could be read in two ways.
#include <gmock/gmock.h>

#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using namespace std::string_view_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

auto IsRefusedAt(int line, const std::string& cause) {
  return AllOf(StartsWith(fmt::format("error: line {}:", line)), HasSubstr(cause));
}

// The file is refused with a message that names `flag`, whose `options` then settle it.
void ExpectSettledBy(std::string_view file, const std::string& flag, const ReadOptions& options,
                     const std::string& first_pairs) {
  EXPECT_THAT(Outcome(file), AllOf(StartsWith("error:"), HasSubstr(flag))) << file;
  EXPECT_THAT(Outcome(file, options), StartsWith(first_pairs)) << file;
}

ReadOptions Columns(const std::string& source, const std::string& target,
                    std::optional<bool> header = std::nullopt) {
  return {.header = header, .source_column = source, .target_column = target};
}

std::string NumberedRows(int count) {
  std::string rows;
  for (int row = 2; row < count + 2; ++row) rows += fmt::format("{},{}\n", row, row + 1);
  return rows;
}

TEST(Ambiguous, Header) {
  const std::string_view words = "mentor,pupil\nana,bo\nbo,cy\n";
  ExpectSettledBy(words, "--header", {.header = true}, "ana>bo");
  ExpectSettledBy(words, "--no-header", {.header = false}, "mentor>pupil");
  ExpectSettledBy("mentor,pupil\nu1,u2\n", "--header", {.header = true}, "u1>u2");
  ExpectSettledBy("Hero1,Hero2\nana,bo\n", "--header", {.header = true}, "ana>bo");
  ExpectSettledBy("Hero1,Hero2,Weight\n", "--header", {.header = false}, "Hero1>Hero2");
  ExpectSettledBy("u,v\nana,bo\n", "--header", {.header = true}, "ana>bo");
  ExpectSettledBy("user1,user2\n", "--no-header", {.header = false}, "user1>user2");
}

TEST(Ambiguous, FirstRowThatNeverComesAgain) {
  for (const char* file :
       {"mentor,pupil\nana,bo\ncy,di\n", "a,b\n", "user1,user2\nuser3,user4\n", "0,1\n5,6\n6,7\n",
        "0,1,2\n5,6,0.5\n", "name,0\nana,bo\n", "mentor,pupil,2024\nana,bo,3\n",
        "ana,bo,unknown\ncy,di,2020\n", "mentor,pupil\nana,bo\nmentor,pupil\ncy,di\n"}) {
    EXPECT_THAT(Outcome(file), IsRefusedAt(1, "--header or --no-header")) << file;
    const size_t rows = std::ranges::count(std::string_view(file), '\n');
    EXPECT_EQ(Read(file, {.header = false}).value().pairs.size(), rows) << file;
  }
}

TEST(Ambiguous, WordsAboveNumbersAreNeverDroppedAsATitle) {
  ExpectSettledBy("ana,bo\ncy,di\n1,2\n3,4\n5,6\n7,8\n", "--no-header", {.header = false},
                  "ana>bo, cy>di, 1>2, 3>4, 5>6, 7>8");
  ExpectSettledBy("ana,bo\n\nsource,target\n1,2\n", "--skip-lines 2", {.skip_lines = 2}, "1>2");
  ExpectSettledBy("Our friends\nsource target\n1 2\n", "--skip-lines 1", {.skip_lines = 1}, "1>2");
}

TEST(Ambiguous, UnfamiliarWordsAboveNumbers) {
  for (const int rows : {3, 1'000}) {
    const std::string file = "guest,admin\n" + NumberedRows(rows);
    ExpectSettledBy(file, "--no-header", {.header = false}, "guest>admin, 2>3");
    ExpectSettledBy(file, "--header", {.header = true}, "2>3");
  }
  std::string file = "ana,bo,unknown\n";
  for (char c = 'a'; c < 'z'; ++c) file += fmt::format("cy,cy{},7\n", c);
  ExpectSettledBy(file, "--no-header", {.header = false}, "ana>bo");
}

TEST(Ambiguous, HeaderThatTheEndOfTheFileBelies) {
  const std::string file = "ana_id,bo_id\n" + NumberedRows(1'000);
  EXPECT_THAT(Outcome(file), StartsWith("2>3"));
  ExpectSettledBy(file + "7,bo_id\n", "--no-header", {.header = false}, "ana_id>bo_id, 2>3");
}

TEST(Ambiguous, HeaderOfAnotherFileAmongTheRows) {
  EXPECT_THAT(Outcome("from,to\nana,bo\nsource,target\nbo,cy\n"), IsRefusedAt(3, "another file"));
  EXPECT_THAT(Outcome(NumberedRows(1'000) + "user_id,friend_id\n"),
              IsRefusedAt(1'001, "another file"));
  EXPECT_EQ(Outcome("from,to\nwho,whom\n", {.verbatim = true}), "who>whom");
}

TEST(Ambiguous, HeaderOptionDoesNotTakeATitleForTheHeader) {
  EXPECT_THAT(Outcome("Friends\nmentor,pupil\nana,bo\n", {.header = true}),
              IsRefusedAt(1, "--skip-lines"));
}

TEST(Ambiguous, BackslashEscapesOfATextDump) {
  for (const char* id : {R"(CORP\\ana)", R"(two\nlines)", R"(a\tb)"}) {
    ExpectSettledBy(fmt::format("{}\tbo\nbo\tcy\n", id), "backslash escapes", {.verbatim = true},
                    fmt::format("{}>bo", id));
  }
  EXPECT_THAT(Outcome("CORP\\\\ana,bo\nbo,cy\n"), IsRefusedAt(1, "backslash escapes"));
  EXPECT_THAT(Outcome("from,to,note\nLee\\, Jo,bo\n"), IsRefusedAt(2, "backslash escapes"));
}

TEST(Ambiguous, ShortOrNumberedHeader) {
  std::string rows;
  for (char c = 'a'; c < 'z'; ++c) rows += fmt::format("ana,bo{}\n", c);
  for (const std::string header : {"me,pal\n", "usr,friend\n", "0,1\n"}) {
    ExpectSettledBy(header + rows, "--header", {.header = true}, "ana>boa");
  }
  for (const std::string header : {"uid,fid\n", "ego,alter\n"}) {
    EXPECT_THAT(Outcome(header + rows), StartsWith("ana>boa"));
  }
}

TEST(Ambiguous, DumpWithAKeyOfItsOwn) {
  for (const char* file : {"1,50,60\n3,51,50\n4,3,52\n", "1,50,60\n2,50,123456\n3,50,7000\n",
                           "9,50,60,2024-01-31\n2,9,50,2024-01-31\n5,7,9,2024-01-31\n"}) {
    ExpectSettledBy(file, "--columns", Columns("2", "3"), "50>60");
  }
  ExpectSettledBy("a1f,u1,u2\n0c3,u3,u4\nb77,u5,u6\n", "--columns", Columns("2", "3", false),
                  "u1>u2");
  ExpectSettledBy("from to\n4 50 60\n7 60 70\n", "--columns 2,3", Columns("2", "3"), "50>60");
}

TEST(Ambiguous, FamiliarNameBesideOtherKeys) {
  for (const char* file :
       {"user_id,friend_id,origin,target\n1,2,web,ios\n", "user_id,pal_id,friend_name\n1,2,Bo\n",
        "user_id,connection_id,contact_email\n1,2,a@b.c\n", "user_id,pal_id,following\n1,2,0\n",
        "user_id,buddy,friend_name\n1,2,Bo\n"}) {
    ExpectSettledBy(file, "--columns", Columns("1", "2"), "1>2");
  }
}

TEST(Ambiguous, Title) {
  ExpectSettledBy("ana,bo\nsource,target\nbo,cy\n", "--skip-lines 1", {.skip_lines = 1}, "bo>cy");
  ExpectSettledBy("2\n1 2\n2 3\n", "--skip-lines", {.skip_lines = 1}, "1>2");
}

TEST(Ambiguous, TitleWithNoHeader) {
  ExpectSettledBy("Ratings,,\n1,2,5\n2,3,4\n", "--skip-lines", {.skip_lines = 1}, "1>2, 2>3");
}

TEST(Ambiguous, Columns) {
  ExpectSettledBy("shop,buyer,seller,year\n1,2,3,4\n", "--columns", Columns("Buyer", "seller"),
                  "2>3");
  ExpectSettledBy("source_id,source_name,target_id\nu1,a,u2\n", "--columns", Columns("1", "3"),
                  "u1>u2");
  ExpectSettledBy("target,weight\na,1\n", "--columns", Columns("1", "2"), "a>1");
  ExpectSettledBy("2024-01-31,a,b\n", "--columns", Columns("2", "3", false), "a>b");
  ExpectSettledBy("1,ana,bo\n2,bo,cy\n", "--columns", Columns("2", "3"), "ana>bo");
  ExpectSettledBy("a,knows,b\nb,knows,c\n", "--columns", Columns("1", "3"), "a>b");
  ExpectSettledBy("Jo Lee Bo Li\n", "--columns", Columns("1", "3", false), "Jo>Bo");
  ExpectSettledBy(R"({"x":"a","y":"b"})", "--columns", Columns("y", "x"), "b>a");

  std::string numbered;
  for (int row = 0; row < 20; ++row) numbered += fmt::format("{},{},{}\n", row, 90 - row, 50 + row);
  ExpectSettledBy(numbered, "--columns", Columns("2", "3"), "90>50");
}

TEST(Ambiguous, Delimiter) {
  ExpectSettledBy("sso|7,sso|9\n", "--delimiter", {.delimiter = ',', .header = false},
                  "sso|7>sso|9");
  ExpectSettledBy("sso|7 sso|9\n", "--delimiter", {.delimiter = ' ', .header = false},
                  "sso|7>sso|9");
  ExpectSettledBy("Lee, Jo;Li, Bo\n", "--delimiter", {.delimiter = ';', .header = false},
                  "Lee, Jo>Li, Bo");
  ExpectSettledBy("a b 0,5\nb c 1,5\n", "--delimiter", {.delimiter = ' '}, "a>b, b>c");
}

TEST(Ambiguous, Comment) {
  const std::string_view file = "from,to\n#go,ana\nana,bo\n";
  ExpectSettledBy(file, "--comments", {.comments = true}, "ana>bo");
  ExpectSettledBy(file, "--no-comments", {.comments = false}, "#go>ana");
  ExpectSettledBy("#go,#rust\n", "--no-comments", {.header = false, .comments = false},
                  "#go>#rust");
  ExpectSettledBy("from,to,note\n#cy,bo,\n", "--no-comments", {.comments = false}, "#cy>bo");
  ExpectSettledBy("from,to\n##x,bo\n", "--no-comments", {.comments = false}, "##x>bo");
  ExpectSettledBy("from,to\n# ana,bo\n", "--no-comments", {.comments = false}, "# ana>bo");
}

TEST(Ambiguous, IdsThatLookSpoiled) {
  for (const char* id :
       {"1.23457E+15", "12.0", "1,234", "1.234", "NULL", "\\N", "Total", "NA", "None"}) {
    ExpectSettledBy(fmt::format("from;to\n{};2\n2;3\n", id), "--verbatim", {.verbatim = true},
                    fmt::format("{}>2", id));
  }
  EXPECT_THAT(Outcome("1,2\n#N/A,3\n"), IsRefusedAt(2, "missing value"));
  EXPECT_EQ(Outcome("from,to\nNan,Total\n"), "Nan>Total");
}

TEST(Ambiguous, NamesThatLookSpoiled) {
  for (const char* id : {"NULL", "\\N", "(ana", "ana:", "'ana'", "=\"007\"", "ana\u00A0"}) {
    ExpectSettledBy(fmt::format("from,to\n{},bo\nbo,cy\n", id), "--verbatim", {.verbatim = true},
                    fmt::format("{}>bo", id));
  }
  EXPECT_EQ(Outcome("from,to\n\"NULL\",bo\nbo,cy\n"), "NULL>bo, bo>cy");
  EXPECT_THAT(Outcome("(1, 2)\n(2, 3)\n"), IsRefusedAt(1, "brackets"));
  ExpectSettledBy("1: 2\n2: 3\n", "--delimiter", {.delimiter = ':'}, "1>2, 2>3");
}

TEST(Ambiguous, Relation) {
  ExpectSettledBy("user_id,blocked_by_id\n1,2\n", "--blocks", {.relation = Relation::kBlock},
                  "2>1");
  EXPECT_THAT(Outcome(Write({{"a", "b"}}, Format::kCsv) +
                      Write({{"b", "c"}}, Format::kCsv, Relation::kBlock)),
              IsRefusedAt(3, "export of blocks"));
  for (const Format format : {Format::kCsv, Format::kJsonLines}) {
    ExpectSettledBy(Write({{"a", "b"}}, format, Relation::kBlock), "--blocks",
                    {.relation = Relation::kBlock}, "a>b");
    ExpectSettledBy(Write({{"a", "b"}}, format, Relation::kDismissal), "--dismissals",
                    {.relation = Relation::kDismissal}, "a>b");
  }
  EXPECT_THAT(Outcome(Write({{"a", "b"}}, Format::kCsv), {.relation = Relation::kBlock}),
              HasSubstr("holds edges, not blocks"));
  EXPECT_EQ(Outcome("source,target\na,b\n", {.relation = Relation::kBlock}), "a>b");
}

TEST(Ambiguous, RelationOfChosenColumns) {
  for (const std::string& file :
       {std::string("blocker_id,blocked_id\na,b\n"), std::string("user_id,blocked_user_id\na,b\n"),
        Write({{"a", "b"}}, Format::kCsv, Relation::kBlock),
        Write({{"a", "b"}}, Format::kJsonLines, Relation::kBlock)}) {
    ReadOptions options = Columns("2", "1");
    EXPECT_THAT(Outcome(file, options), HasSubstr("--blocks")) << file;
    options.force_relation = true;
    EXPECT_EQ(Outcome(file, options), "b>a") << file;
  }
  const std::string_view file = "user_id,friend_id,blocker_id,blocked_id\n1,2,3,4\n";
  EXPECT_THAT(Outcome(file, Columns("blocker_id", "blocked_id")), HasSubstr("--force-relation"));
  EXPECT_EQ(Outcome(file, Columns("user_id", "friend_id")), "1>2");
}

TEST(Malformed, Rows) {
  EXPECT_THAT(Outcome("a,b\r\n\r\nc\r\nd,e\r\n"), IsRefusedAt(3, "column 2 is empty or missing"));
  EXPECT_THAT(Outcome("from,to\n\"a\nb\",c\n,d\n"), IsRefusedAt(4, "source id is empty"));
  EXPECT_THAT(Outcome("from,to\nLee, Jo,ana\n"), IsRefusedAt(2, "has 3 columns"));
  EXPECT_THAT(Outcome("1 2 3 4\n2 3\n"), IsRefusedAt(2, "has 2 columns"));
  EXPECT_THAT(Outcome("10,20,1\n10,2"), IsRefusedAt(2, "cut short"));
}

TEST(Malformed, IdLength) {
  const std::string longest(256, 'x');
  EXPECT_EQ(Outcome("from,to\na," + longest), "a>" + longest);
  EXPECT_THAT(Outcome("a,x" + longest), IsRefusedAt(1, "257 bytes"));
}

TEST(Malformed, Quotes) {
  EXPECT_THAT(Outcome("from,to\na,\"b\nc,d\n"), IsRefusedAt(2, "not closed"));
  EXPECT_THAT(Outcome("from,to\n\"a\"b,c\n"), IsRefusedAt(2, "out of place"));
}

TEST(Malformed, Encoding) {
  EXPECT_THAT(Outcome("a,b\nJos\xE9,b\n"), IsRefusedAt(2, "iconv"));
  EXPECT_THAT(Outcome("\xFF\xFEx\0,\0y\0"sv), IsRefusedAt(1, "UTF-16"));
  EXPECT_THAT(Outcome("x\0,\0y\0\n\0"sv), IsRefusedAt(1, "UTF-16"));
  EXPECT_THAT(Outcome("1 2\n3 4\0\0\0"sv), IsRefusedAt(2, "NUL"));
}

TEST(Malformed, MatrixMarket) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
  EXPECT_THAT(Outcome(banner + "3 3 2\n1 2\n"), IsRefusedAt(3, "size line says 2"));
  EXPECT_THAT(Outcome(banner + "1 2\n"), IsRefusedAt(2, "size line"));
  ExpectSettledBy(banner + "3 4 1\n1 2\n", "--skip-lines 2", {.skip_lines = 2}, "1>2");
  EXPECT_THAT(Outcome("%%MatrixMarket matrix array real general\n"), IsRefusedAt(1, "coordinate"));
}

TEST(Malformed, Json) {
  const std::string first = "{\"from\":1,\"to\":2}\n";
  EXPECT_THAT(Outcome(first + R"({"from":1,"to")"), IsRefusedAt(2, "JSON object"));
  EXPECT_THAT(Outcome(first + R"({"from":1})"), IsRefusedAt(2, "\"to\" is missing"));
  EXPECT_THAT(Outcome(first + R"({"from":1.5,"to":2})"), IsRefusedAt(2, "whole number"));
  EXPECT_THAT(Outcome("[\n" + first + "]\n"), IsRefusedAt(1, "jq"));
  EXPECT_THAT(Outcome("[1,2]\n"), IsRefusedAt(1, "JSON object"));
}

TEST(Malformed, UnfinishedExport) {
  for (const Format format : {Format::kCsv, Format::kJsonLines}) {
    const std::string file = Write({{"a", "b"}, {"c d", "e"}}, format);
    for (size_t size = 0; size <= file.size(); ++size) {
      EXPECT_FALSE(Read(file.substr(0, size).append(kIncompleteEnd)).ok()) << size;
    }
    EXPECT_THAT(Outcome(std::string(file).replace(0, kIncompleteStart.size(), kIncompleteStart)),
                HasSubstr("did not finish"));
  }
}

TEST(Options, ColumnsMustExistAndDiffer) {
  EXPECT_THAT(Outcome("from,to\na,b\n", Columns("from", "too")), HasSubstr("no column is named"));
  EXPECT_THAT(Outcome("from,to\na,b\n", Columns("from", "1")), HasSubstr("two different"));
  EXPECT_THAT(Outcome("a,b\n", Columns("1", "3")), IsRefusedAt(1, "column 3"));
}

}  // namespace
}  // namespace mutuals::edgelist
