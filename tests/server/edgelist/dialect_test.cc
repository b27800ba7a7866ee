// Files that must load with no option, or with none but an answer about their first row.
#include <gmock/gmock.h>

#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

const ReadOptions kNoHeader{.header = false};

void ExpectAll(std::string_view expected, std::initializer_list<std::string_view> files) {
  for (const std::string_view file : files) EXPECT_EQ(Outcome(file), expected) << file;
}

TEST(Dialect, Delimiters) {
  ExpectAll("1>2, 2>3", {"1,2\n2,3\n", "1;2\n2;3\n", "1\t2\n2\t3\n", "1|2\n2|3\n", "1 2\n2 3\n",
                         "   1    2\n   2    3  \n", "1, 2\n2 , 3\n", "sep=;\n1;2\n2;3\n"});
  ExpectAll("a>b, b>c, c>d", {"a b\nb c\nc\td\n", "a\tb\nb\tc\nc\td\n"});
}

TEST(Dialect, LineEndingsAndByteOrderMark) {
  ExpectAll("1>2, 2>3, 3>4", {"1 2\r\n2 3\r\n3 4\r\n", "1 2\r2 3\r3 4\r", "1 2\r\n2 3\r3 4",
                              "\uFEFF1 2\n2 3\n3 4\n", "\uFEFFsource,target\n1,2\n2,3\n3,4\n"});
}

TEST(Dialect, CommentsAndEmptyRows) {
  ExpectAll("1>2, 2>3",
            {"# a \"graph\n% of, three\n1 2\n\n  \n# more\n2 3\n\n", "1,2\n,\n2,3\n,,\n",
             "1 2\n#7 8\n2 3\n", "#generated today\n1 2 # first\n2 3\n",
             "```csv\nsource,target\n1,2\n2,3\n```\n"});
}

TEST(Dialect, CommentMarkInsideAnId) { EXPECT_EQ(Outcome("a#1 b\n", kNoHeader), "a#1>b"); }

TEST(Dialect, ExtraColumns) {
  ExpectAll("1>2, 2>3",
            {"1 2 1\n2\t3\t1\n", "1,2,10,1407470400\n2,3,-1,1376539200\n", "1 2\n2 3 0.5\n",
             "1 2 0,5\n2 3 1,5\n", "1;2;0,5\n2;3;1,5\n",
             "1,2,2024-01-31 10:00\n2,3,2024-02-01 10:00\n", "1,2,\n2,3,\n", "1 2\t0.5\n2 3\t1\n",
             "1 2 {'a': 1, 'b': \"x\"}\n2 3 {}\n", "1,2,n/a\n2,3,4\n"});
  ExpectAll("a>b, b>c",
            {"a b {'w': 1, 'x': 2}\nb c {'w': 1, 'x': 2}\n", "a b friend\nb c kin\n",
             "a;b;0,5\nb;c;1,5\n", "a,b,x|y\nb,c,y|z\n", "from,to,weight\na,b,high\nb,c,1\n"});
}

TEST(Dialect, Quotes) {
  EXPECT_EQ(Outcome("\"Lee, Jo\",\"say \"\"hi\"\"\"\n", kNoHeader), "Lee, Jo>say \"hi\"");
  EXPECT_EQ(Outcome("from,to\n\"two\r\n# lines\",\" b \"\n"), "two\r\n# lines> b ");
  EXPECT_EQ(Outcome("\"Jo Lee\"  \"Bo Li\"\nana  \"Jo Lee\"\n"), "Jo Lee>Bo Li, ana>Jo Lee");
  EXPECT_EQ(Outcome("from,to\nJo \"Ace\" Lee,O'Neil\n"), "Jo \"Ace\" Lee>O'Neil");
}

TEST(Dialect, IdsMayHoldOtherDelimiters) {
  EXPECT_EQ(Outcome("Jo Lee,Bo Li\nBo Li,Al\n"), "Jo Lee>Bo Li, Bo Li>Al");
  EXPECT_EQ(Outcome("Lee, Jo\tLi, Bo\n", kNoHeader), "Lee, Jo>Li, Bo");
  EXPECT_EQ(Outcome("from,to\nsso|1,sso|2\n"), "sso|1>sso|2");
}

TEST(Dialect, IdsAreNeverAltered) {
  EXPECT_EQ(Outcome("007,7\n9007199254740993,1e3\n"), "007>7, 9007199254740993>1e3");
  EXPECT_EQ(Outcome("source,target\n'=1+1,'t Hart\n"), "'=1+1>'t Hart");
  EXPECT_EQ(Outcome("\"source\",\"target\"\n\"'@ana\",\"''-\"\n"), "'@ana>''-");
  EXPECT_EQ(Outcome("10.100.200.250 10.0.0.1\n"), "10.100.200.250>10.0.0.1");
  EXPECT_EQ(Outcome("{3F25},{9A0C}\n", kNoHeader), "{3F25}>{9A0C}");
}

TEST(Dialect, BackslashesThatAreNoEscapes) {
  EXPECT_EQ(Outcome("from,to\nCORP\\ana,CORP\\bo\n"), "CORP\\ana>CORP\\bo");
  EXPECT_EQ(Outcome("from\tto\nCORP\\ana\t\"a\\\\b\"\n"), "CORP\\ana>a\\\\b");
}

TEST(Dialect, NamedColumnsWhereverTheyStand) {
  ExpectAll("a>b", {"Source,Target\na,b\n", "weight,TARGET ,source\n1,b,a\n", "src dst\na b\n",
                    "id,user_id,friend_id\n1,a,b\n", "user_id,follower_id\nb,a\n",
                    "followee,follower\nb,a\n", "Id 2,Id 1\nb,a\n", "user_a,user_b\na,b\n",
                    "at:DATE|:START_ID(User)|:END_ID(User)\n2024-01-31|a|b\n",
                    "source,target,start,end\na,b,1,2\n", ",from,to\n0,a,b\n",
                    "# ToNodeId\tFromNodeId\nb\ta\n", "#source,target\na,b\n"});
}

TEST(Dialect, UnfamiliarHeaders) {
  ExpectAll("1>2, 2>3", {",mentor,pupil\n0,1,2\n1,2,3\n", "User.id|User.id|since\n1|2|9\n2|3|9\n",
                         "at,rater,ratee,rating\n2024-01-31,1,2,5\n2024-01-31,2,3,4\n"});
  ExpectAll("a>b, b>c", {"Hero1,Hero2,Count\na,b,1\nb,c,2\n", "Weight,Hero2,Hero1\n1,b,a\n2,c,b\n",
                         "mentor_id,pupil_id\na,b\nb,c\n"});
}

TEST(Dialect, FirstRowWhoseIdComesAgainIsAPair) {
  EXPECT_EQ(Outcome("alice,brian\ncarol,david\ndavid,alice\n"),
            "alice>brian, carol>david, david>alice");
  EXPECT_EQ(Outcome("user1,user2\nuser2,user3\n"), "user1>user2, user2>user3");
  EXPECT_EQ(Outcome("user0,user1\nuser1,user2\n"), "user0>user1, user1>user2");
  EXPECT_EQ(Outcome("7 m\nm 8\n"), "7>m, m>8");
  EXPECT_EQ(Outcome("0,1\n1,2\n"), "0>1, 1>2");
}

TEST(Dialect, FirstRowThatCouldNameNoColumnsIsAPair) {
  EXPECT_EQ(Outcome("100001,100002\n"), "100001>100002");
  EXPECT_EQ(Outcome("ana@example.com,bo@example.com\n"), "ana@example.com>bo@example.com");
  EXPECT_EQ(Outcome("3f2504e0,9a0c0305\n"), "3f2504e0>9a0c0305");
}

TEST(Dialect, TitleAboveTheHeader) {
  ExpectAll("a>b, b>c", {"Our friends\nsource,target\na,b\nb,c\n",
                         "By us\nOn Monday\nRows: 2\n\nsource,target\na,b\nb,c\n",
                         "Best friends;;\n;;\nsource;target;note\na;b\nb;c;x\n",
                         "Who,,\nHero1,Hero2,Weight\na,b,1\nb,c,2\n"});
  ExpectAll("1>2, 2>3", {"Friends\nsource target\n1 2\n2 3\n", "Our list\nmy_id,pal_id\n1,2\n2,3"});
}

TEST(Dialect, FilesJoinedEndToEnd) {
  EXPECT_EQ(Outcome("id1,id2\na,b\nid1,id2\nb,c\n\uFEFFid1,id2\nc,d\n"), "a>b, b>c, c>d");
}

TEST(Dialect, JoinedFilesMayDifferInMarksAndQuotes) {
  ExpectAll("1>2, 2>3", {"1,2\n\uFEFF2,3\n", "from,to\n1,2\n\"from\",\"to\"\n2,3\n",
                         "{\"from\":1,\"to\":2}\n\uFEFF{\"from\":2,\"to\":3}\n"});
}

TEST(Dialect, NamesGiveTheDirection) {
  ExpectAll("2>1", {"user_id,followed_by\n1,2\n", "followee,fan\n1,2\n",
                    "channel_id,subscriber_id\n1,2\n", "followed_id,reader_id\n1,2\n"});
  EXPECT_EQ(Outcome("user_id,blocked_by\n1,2\n", {.relation = Relation::kBlock}), "2>1");
  EXPECT_EQ(Outcome("user_id,dismissed_by\n1,2\n", {.relation = Relation::kDismissal}), "2>1");
}

TEST(Dialect, FamiliarNamesAboveDatesOrFlagsAreNoIds) {
  ExpectAll("1>2", {"user_id,friend_id,from,to\n1,2,2020-01-01,2021-01-01\n",
                    "user_id,pal_id,following\n1,2,t\n"});
}

TEST(Dialect, WeightsAndTimesBesideSourcesThatNeverRepeat) {
  ExpectAll(
      "11>12, 12>13, 13>14",
      {"11 12 5\n12 13 1\n13 14 10\n", "11 12 15\n12 13 0.5\n13 14 20\n",
       "11 12 50\n12 13 50\n13 14 50\n", "11 12 1407470400\n12 13 1407470401\n13 14 1407470409\n"});
}

TEST(Dialect, OutputOfDatabaseClientsAndDataFrames) {
  ExpectAll("5>6, 6>7",
            {" user_id | friend_id \n---------+-----------\n       5 |  6\n 6 | 7\n(2 rows)\n\n",
             "user_id|friend_id\n5|6\n6|7\n(2 rows)\n", "my_id,pal_id\n--,---\n5,6\n6,7\n",
             "user_id friend_id\n------- -------\n5 6\n6 7\n\n(2 rows affected)\n",
             "+---+---+\n| src | dst |\n+---+---+\n| 5 | 6 |\n| 6 | 7 |\n+---+---+\n",
             ",0,1\n0,5,6\n1,6,7\n"});
}

TEST(Dialect, NoPairs) { ExpectAll("", {"", "\n\n", "source,target\n"}); }

TEST(Dialect, MatrixMarket) {
  const std::string general = "%%MatrixMarket matrix coordinate real general\n%\n3 3 1\n1 2 0.5\n";
  EXPECT_EQ(Outcome(general, {.directed = true}), "1>2");
  const std::string symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n";
  EXPECT_EQ(Outcome(symmetric), "2>1");
  EXPECT_EQ(Outcome(symmetric, {.directed = true}), "1>2, 2>1");
  EXPECT_EQ(Outcome("% sym unweighted\n2 1\n", {.directed = true}), "1>2, 2>1");
  EXPECT_EQ(Outcome("% asym unweighted\n2 1\n", {.directed = true}), "2>1");
}

TEST(Dialect, JsonLines) {
  EXPECT_EQ(Outcome(R"(// exported
{"target": "b\u00e9", "source": "'=a", "weight": [1]}

{"source": 9007199254740993, "target": 18446744073709551615})"),
            "'=a>bé, 9007199254740993>18446744073709551615");
}

TEST(Summary, CountsSelfLoopsAndSaysHowTheFileWasRead) {
  const ReadSummary summary = Read("from;to\na;b\nb;b\na;b\n").value().summary;
  EXPECT_EQ(summary.pairs, 2);
  EXPECT_EQ(summary.self_loops, 1);
  EXPECT_EQ(summary.layout,
            R"(columns "from" and "to", separated by semicolons, header on line 1)");
}

TEST(Summary, CountsCommentsAmongTheRows) {
  EXPECT_EQ(Read("# title\n1 2\n#3 4\n% more\n2 3\n").value().summary.comment_lines, 2);
  EXPECT_EQ(Read("# title\n{\"from\":1,\"to\":2}\n# more\n").value().summary.comment_lines, 1);
}

}  // namespace
}  // namespace mutuals::edgelist
