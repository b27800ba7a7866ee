// Every change has a stored operation of its own, and comes back as it was.
#include <set>
#include <tuple>

#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::engine {
namespace {

using graph::Change;

auto FieldsOf(const Change& change) {
  return std::tie(change.action, change.source, change.target, change.relation, change.suggestible,
                  change.usable_as_mutual);
}

TEST(Write, EveryKindOfChangeSurvivesBeingStored) {
  std::vector<Change> changes = {{Change::Action::kDeleteNode, "gone"}};
  for (const graph::Relation relation : graph::kRelations) {
    changes.push_back({Change::Action::kLink, "a", "bb", relation});
    changes.push_back({Change::Action::kUnlink, "ccc", "d", relation});
  }
  const std::optional<bool> settings[] = {std::nullopt, false, true};
  for (const auto suggestible : settings) {
    for (const auto usable : settings) {
      changes.push_back({.action = Change::Action::kSetVisibility,
                         .source = "v",
                         .suggestible = suggestible,
                         .usable_as_mutual = usable});
    }
  }
  const Write write = WriteOf(changes);
  EXPECT_EQ(std::set(write.body.operations().begin(), write.body.operations().end()).size(),
            changes.size());
  std::vector<Change> decoded;
  ASSERT_OK(DecodeChanges(write.body, decoded));
  EXPECT_TRUE(std::ranges::equal(decoded, changes, {}, FieldsOf, FieldsOf));
}

TEST(Write, AnUnknownOperationIsNeverSkipped) {
  for (const int operation : {-1, 0, stored::Operation_MAX + 1}) {
    Write write = WriteOf({Link("a", "b")});
    write.body.mutable_operations()->Set(0, operation);
    std::vector<Change> decoded;
    EXPECT_THAT(DecodeChanges(write.body, decoded), Fails(Code::kFailedPrecondition, "upgrade"));
  }
}

}  // namespace
}  // namespace mutuals::engine
