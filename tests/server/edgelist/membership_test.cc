// Lists of memberships, whose two columns hold different kinds of id.
#include <gmock/gmock.h>

#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using ::testing::HasSubstr;

const ReadOptions kMemberships{.relation = Relation::kMembership};

TEST(Memberships, ComeOutWithTheMemberFirst) {
  for (const char* file :
       {"1 7\n", "node,group\n1,7\n", "user_id,group_id\n1,7\n", "school_id,user_id\n7,1\n",
        "Team;Employee\n7;1\n", "# club member\n7 1\n", R"({"groupId":7,"userId":1})",
        "id,group_id,user_id,role,created_at\n9,7,1,admin,2024-01-31\n",
        "user_id,friend_id,group_id\n1,2,7\n"}) {
    EXPECT_EQ(Outcome(file, kMemberships), "1>7") << file;
  }
}

TEST(Memberships, AreRefusedIfTheHeaderLeavesDoubt) {
  for (const char* file :
       {"user_id,friend_id\n1,7\n", "genre_id,user_id\n7,1\n", "id,group_id\n1,7\n",
        "user_id,school_id,team_id\n1,7,8\n", R"({"a":1,"b":7})"}) {
    EXPECT_THAT(Outcome(file, kMemberships), HasSubstr("--columns NODE,GROUP")) << file;
  }
  ReadOptions chosen = kMemberships;
  chosen.source_column = "user_id";
  chosen.target_column = "genre_id";
  EXPECT_EQ(Outcome("genre_id,user_id\n7,1\n", chosen), "1>7");
}

TEST(Memberships, HaveNoSelfLoopsAndNoReverse) {
  ReadOptions options = kMemberships;
  options.directed = true;
  EXPECT_EQ(Outcome("% sym\n5 5\n5 6\n", options), "5>5, 5>6");
}

TEST(Memberships, AreNeverTakenForEdges) {
  for (const Format format : {Format::kCsv, Format::kJsonLines}) {
    const std::string file = Write({{"=a", "=a"}}, format, Relation::kMembership);
    EXPECT_EQ(Outcome(file, kMemberships), "=a>=a");
    EXPECT_THAT(Outcome(file), HasSubstr("--memberships"));
  }
  EXPECT_THAT(Outcome("group_id,user_id\n7,1\n"), HasSubstr("--memberships"));
  EXPECT_EQ(Outcome("user_id,friend_id,group_id\n1,2,7\n"), "1>2");
}

}  // namespace
}  // namespace mutuals::edgelist
