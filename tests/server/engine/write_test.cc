// Every change has a stored operation of its own, and comes back as it was.
#include <set>
#include <tuple>

#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::engine {
namespace {

using graph::Change;

auto FieldsOf(const Change& change) {
  std::vector<std::string_view> labels;
  for (const auto& [key, value] : change.labels) labels.insert(labels.end(), {key, value});
  return std::tuple(change.action, change.source, change.target, change.relation,
                    change.suggestible, change.usable_as_mutual, change.withdrawn, change.until,
                    change.time, labels);
}

TEST(Write, EveryKindOfChangeSurvivesBeingStored) {
  const graph::Label labels[] = {{"age", "minor"}, {"gone", ""}, {"team", "red"}};
  std::vector<Change> changes = {
      {Change::Action::kDeleteNode, "gone"},
      {Change::Action::kDeleteGroup, "club"},
      {Change::Action::kRetractEdge, "r", "s"},
      {.action = Change::Action::kSetVisibility,
       .source = "w",
       .suggestible = false,
       .withdrawn = false},
      {.action = Change::Action::kSetVisibility,
       .source = "w",
       .usable_as_mutual = true,
       .withdrawn = true},
      {.source = "a", .target = "e", .time = graph::ToTime(7)},
      {.action = Change::Action::kTouch, .source = "t", .time = graph::ToTime(8)},
      {.action = Change::Action::kSetLabels, .source = "n", .labels = labels}};
  for (const graph::Relation relation : graph::kRelations) {
    changes.push_back({Change::Action::kLink, "a", "bb", relation});
    if (relation == graph::Relation::kSnooze) changes.back().until += std::chrono::hours(9);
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
  const auto buffer = DecodeChanges(write.body, decoded);
  ASSERT_OK(buffer.status());
  EXPECT_TRUE(std::ranges::equal(decoded, changes, {}, FieldsOf, FieldsOf));
}

TEST(Write, ColumnsThatDisagreeAreDamage) {
  const graph::Label labels[] = {{"age", "minor"}};
  const Write whole =
      WriteOf({Link("a", "b", graph::Relation::kSnooze),
               {.action = Change::Action::kSetLabels, .source = "n", .labels = labels},
               {.action = Change::Action::kSetVisibility, .source = "w", .withdrawn = true}});
  std::vector<stored::Write> bodies(6, whole.body);
  bodies[0].clear_times();
  bodies[1].clear_label_counts();
  bodies[2].set_label_counts(0, 2);
  bodies[3].mutable_id_lengths()->RemoveLast();
  bodies[4].clear_own_settings();
  bodies[5].set_own_settings(0, stored::OPERATION_BLOCK);
  for (const stored::Write& body : bodies) {
    std::vector<Change> decoded;
    EXPECT_THAT(DecodeChanges(body, decoded).status(), Fails(Code::kDataLoss, "malformed"));
  }
}

TEST(Write, AnUnknownOperationIsNeverSkipped) {
  for (const int operation : {-1, 0, stored::Operation_MAX + 1}) {
    Write write = WriteOf({Link("a", "b")});
    write.body.mutable_operations()->Set(0, operation);
    std::vector<Change> decoded;
    EXPECT_THAT(DecodeChanges(write.body, decoded).status(),
                Fails(Code::kFailedPrecondition, "upgrade"));
  }
}

}  // namespace
}  // namespace mutuals::engine
