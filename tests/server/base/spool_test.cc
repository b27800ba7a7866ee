#include "server/base/spool.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <tuple>

#include "tests/server/status_matchers.h"

namespace mutuals {
namespace {

using Copy = std::tuple<std::string, std::string, uint64_t, uint8_t>;
using Model = std::deque<Copy>;

Model Contents(const Spool& spool) {
  Model records;
  EXPECT_OK(spool.ForEach([&](const Spool::Record& record) {
    records.emplace_back(record.first, record.second, record.number, record.tag);
    return absl::OkStatus();
  }));
  EXPECT_EQ(spool.size(), records.size());
  EXPECT_EQ(spool.empty(), records.empty());
  return records;
}

void AppendRandom(std::mt19937_64& random, Spool& spool, Model& model) {
  const size_t longest = random() % 4 == 0 ? 2 * Spool::kBlockBytes : 12;
  for (size_t count = random() % (longest > 12 ? 4 : 2'500); count > 0; --count) {
    const auto& [first, second, number, tag] = model.emplace_back(
        std::string(random() % longest, static_cast<char>(random())),
        std::string(random() % 3, '\0'), random() >> random() % 64, static_cast<uint8_t>(random()));
    ASSERT_OK(spool.Append({first, second, number, tag}));
  }
}

TEST(SpoolTest, IsAQueueWhetherItsRecordsAreInMemoryOrOnDisk) {
  std::mt19937_64 random(1);
  Spool spool;
  Model model;
  for (int step = 0; step < 40; ++step) {
    AppendRandom(random, spool, model);
    if (random() % 2 == 0) {
      Spool other;
      AppendRandom(random, other, model);
      spool.Splice(std::move(other));
    }
    if (random() % 4 == 0) {
      ASSERT_OK(spool.Load());
    }
    const size_t most = Spool::kBlockRecords + random() % 3'000;
    const Model front = Contents(spool.TakeFront(most, 3 * Spool::kBlockBytes));
    ASSERT_LE(front.size(), std::min(most, model.size()));
    ASSERT_EQ(front.empty(), model.empty());
    ASSERT_TRUE(std::equal(front.begin(), front.end(), model.begin()));
    model.erase(model.begin(), model.begin() + front.size());
    ASSERT_TRUE(Contents(spool) == model) << "at step " << step;
  }
}

}  // namespace
}  // namespace mutuals
