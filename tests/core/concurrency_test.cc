// Readers check their views against the model while the writer goes on. It uses only std::mutex, so
// that ThreadSanitizer sees every access.
#include <atomic>
#include <mutex>
#include <thread>

#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

struct Version {
  std::shared_ptr<const graph::View> view;
  Model model;
};

void ReadWhileWriting(graph::Kind kind, size_t id_count, size_t initial_changes, int checks) {
  CheckedGraph checked(kind);
  Generator generator(1, id_count);
  checked.CommitRandom(generator, initial_changes, 0);

  std::mutex mutex;
  auto latest = std::make_shared<const Version>(Version{checked.view, checked.model});
  const auto take_latest = [&] {
    const std::lock_guard lock(mutex);
    return latest;
  };
  std::atomic<int> checks_left = checks;
  std::vector<std::jthread> readers;
  for (uint64_t seed = 2; seed < 5; ++seed) {
    readers.emplace_back([&, seed] {
      Generator own_dice(seed, id_count);
      while (checks_left-- > 0) {
        const std::shared_ptr<const Version> version = take_latest();
        for (int i = 0; i < 10; ++i) {
          const Request request = own_dice.AnyRequest();
          EXPECT_EQ(Suggest(*version->view, request), version->model.Suggest(request));
        }
        ExpectSameGraph(*version->view, version->model);
      }
    });
  }
  while (checks_left > 0) {
    checked.ChangeTimeAndPolicy(generator);
    for (int i = 0; i < 20; ++i)
      checked.CommitRandom(generator, 1 + generator.Below(id_count / 20), 50);
    auto next = std::make_shared<const Version>(Version{checked.view, checked.model});
    const std::lock_guard lock(mutex);
    latest.swap(next);
  }
}

class ConcurrencyTest : public testing::TestWithParam<graph::Kind> {};
INSTANTIATE_TEST_SUITE_P(, ConcurrencyTest, kBothKinds, KindName);

TEST_P(ConcurrencyTest, WhileNodesComeAndGo) { ReadWhileWriting(GetParam(), 100, 50, 600); }

TEST_P(ConcurrencyTest, WhileHubsChange) { ReadWhileWriting(GetParam(), 2500, 15'000, 18); }

}  // namespace
}  // namespace mutuals::test
