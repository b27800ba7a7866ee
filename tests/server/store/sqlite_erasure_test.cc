// What a snapshot makes obsolete must leave the data directory, byte for byte.
#include <random>
#include <set>

#include "server/store/open.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

namespace fs = std::filesystem;

// A blob from which even a few bytes tell its number.
std::string Marked(uint64_t number, size_t repeats) {
  const std::string marker = fmt::format("<#{:06}>", number);
  std::string blob;
  while (repeats-- > 0) blob += marker;
  return blob;
}

std::set<uint64_t> NumbersIn(const fs::path& directory) {
  std::set<uint64_t> numbers;
  for (const auto& file : fs::directory_iterator(directory)) {
    const std::string bytes = ReadFile(file);
    for (size_t at = 0; (at = bytes.find("<#", at)) != std::string::npos; at += 2) {
      const std::string digits = bytes.substr(at + 2, 7);
      if (digits.find_first_not_of("0123456789") == 6) numbers.insert(std::stoull(digits));
    }
  }
  return numbers;
}

uint64_t BytesIn(const fs::path& directory) {
  uint64_t bytes = 0;
  for (const auto& file : fs::directory_iterator(directory)) bytes += file.file_size();
  return bytes;
}

class SqliteErasure : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(WriteSnapshot(*store_, At(0))); }

  TemporaryDirectory directory_;
  std::unique_ptr<Store> store_ = OpenSqlite(directory_.path()).value();
};

// Rows of a few hundred bytes are those that SQLite moves between pages as it deletes.
TEST_F(SqliteErasure, LeavesExactlyTheLiveBlobsAfterEverySnapshot) {
  constexpr uint64_t kFirstSnapshotNumber = 900'000;
  std::mt19937 random(1);
  uint64_t tip = 0;
  uint64_t trimmed = 0;
  for (uint64_t snapshot = kFirstSnapshotNumber; tip < 3'000; ++snapshot) {
    for (auto count = random() % 100; count > 0; --count) {
      ASSERT_OK(Append(*store_, Marked(++tip, 2 + random() % (count == 1 ? 2'000 : 40))));
    }
    trimmed += random() % (tip - trimmed + 1);
    const Blobs chunks(random() % 8, Marked(snapshot, 2 + random() % 1'000));
    ASSERT_OK(WriteSnapshot(*store_, At(trimmed), Marked(snapshot, 2 + random() % 600), chunks));

    std::set<uint64_t> live = {snapshot};
    for (uint64_t sequence = trimmed + 1; sequence <= tip; ++sequence) live.insert(sequence);
    ASSERT_EQ(NumbersIn(directory_.path()), live);
  }
}

TEST_F(SqliteErasure, ErasesAnAbandonedSnapshot) {
  auto writer = store_->BeginSnapshot().value();
  ASSERT_OK(writer->AddChunk(Marked(1, 100'000)));
  ASSERT_OK(writer->AddChunk(Marked(2, 3)));
  ASSERT_THAT(NumbersIn(directory_.path()), testing::ElementsAre(1, 2));
  writer.reset();
  EXPECT_THAT(NumbersIn(directory_.path()), testing::IsEmpty());
}

TEST_F(SqliteErasure, GivesSpaceBack) {
  const uint64_t empty_bytes = BytesIn(directory_.path());
  for (int i = 1; i <= 20; ++i) ASSERT_OK(Append(*store_, Marked(i, 20'000)));
  ASSERT_OK(WriteSnapshot(*store_, At(10), "", Blobs(5, Marked(0, 50'000))));
  ASSERT_OK(WriteSnapshot(*store_, At(20)));
  EXPECT_EQ(BytesIn(directory_.path()), empty_bytes);
}

}  // namespace
}  // namespace mutuals::store
