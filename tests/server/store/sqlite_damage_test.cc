// A data directory that has lost anything must not open, unless the operator accepts the loss.
#include <map>

#include "server/store/open.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

namespace fs = std::filesystem;

class SqliteDamage : public testing::Test {
 protected:
  // Leaves the files as a crash would: the snapshot in the database, and the records in the WAL.
  void SetUp() override {
    const auto store = OpenSqlite(original_.path() / "live").value();
    ASSERT_OK(WriteSnapshot(*store, At(0), "manifest", {std::string(10'000, 'c')}));
    for (const char* blob : {"a", "b", "c"}) ASSERT_OK(Append(*store, blob));
    fs::copy(original_.path() / "live", original_.path() / "crashed");
    Reset();
  }

  void Reset() {
    fs::remove_all(path_);
    fs::copy(original_.path() / "crashed", path_);
  }

  void Flip(const fs::path& file, size_t offset, int bits = 1) {
    std::string bytes = ReadFile(file);
    bytes.at(offset) = static_cast<char>(bytes.at(offset) ^ bits);
    WriteFile(file, bytes);
  }

  std::map<fs::path, std::string> Files() {
    std::map<fs::path, std::string> files;
    for (const auto& file : fs::directory_iterator(path_)) files[file] = ReadFile(file);
    return files;
  }

  void ExpectRefusal(Code code, std::string_view text) {
    const auto before = Files();
    EXPECT_THAT(OpenSqlite(path_).status(), Fails(code, text));
    EXPECT_TRUE(Files() == before) << "a refusal must leave the evidence alone";
    Reset();
  }

  TemporaryDirectory original_;
  const fs::path path_ = original_.path() / "damaged";
  const fs::path database_ = path_ / "mutuals.db";
  const fs::path wal_ = path_ / "mutuals.db-wal";
  const fs::path mark_ = path_ / "progress";
};

TEST_F(SqliteDamage, RefusesAWalThatIsFlippedCutOrMissing) {
  const size_t size = fs::file_size(wal_);
  for (size_t offset = 0; offset < size; offset += offset < 64 ? 1 : 499) {
    SCOPED_TRACE(offset);
    Flip(wal_, offset);
    ExpectRefusal(Code::kDataLoss, "had reached record 3");
    fs::resize_file(wal_, offset);
    ExpectRefusal(Code::kDataLoss, "had reached record 3");
  }
  fs::remove(wal_);
  EXPECT_THAT(OpenSqlite(path_).status(), Fails(Code::kDataLoss, "restore a backup"));
}

TEST_F(SqliteDamage, RefusesAMarkThatIsFlippedCutOrMissing) {
  for (size_t offset = 0; offset < fs::file_size(mark_); ++offset) {
    Flip(mark_, offset);
    ExpectRefusal(Code::kDataLoss, "mark is damaged");
    fs::resize_file(mark_, offset);
    ExpectRefusal(Code::kDataLoss, "mark is damaged");
  }
  fs::remove(mark_);
  ExpectRefusal(Code::kDataLoss, "mark is missing");
}

TEST_F(SqliteDamage, RefusesADatabaseThatIsCutOrMissing) {
  // The WAL has a newer copy of the last page. A cut inside a blob is for its checksum to find.
  constexpr size_t kPageBytes = 4096;
  for (size_t size = 0; size + kPageBytes < fs::file_size(database_); size += kPageBytes) {
    SCOPED_TRACE(size);
    fs::resize_file(database_, size);
    EXPECT_THAT(OpenSqlite(path_).status(), Fails(Code::kDataLoss, "restore a backup"));
    Reset();
  }
  fs::remove(database_);
  ExpectRefusal(Code::kDataLoss, "mutuals.db is missing");
}

TEST_F(SqliteDamage, RefusesTheDatabaseOfAnotherHistory) {
  const TemporaryDirectory other;
  ASSERT_OK(WriteSnapshot(*OpenSqlite(other.path()).value(), {1, 9, 9}));
  fs::remove(wal_);
  WriteFile(database_, ReadFile(other.path() / "mutuals.db"));
  EXPECT_THAT(OpenSqlite(path_).status(), Fails(Code::kDataLoss, "does not match"));
}

TEST_F(SqliteDamage, RefusesANewerFormat) {
  constexpr size_t kLowByteOfUserVersion = 63;
  ASSERT_OK(OpenSqlite(path_).status());
  Flip(database_, kLowByteOfUserVersion, 3);
  EXPECT_THAT(OpenSqlite(path_).status(), Fails(Code::kFailedPrecondition, "has format 2"));
}

TEST_F(SqliteDamage, AcceptsALossOnceWhenToldTo) {
  fs::resize_file(wal_, fs::file_size(wal_) - 1);
  EXPECT_THAT(OpenSqlite(path_).status(), Fails(Code::kDataLoss, (path_ / "accept-loss").string()));
  WriteFile(path_ / "accept-loss", "");
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(ReadAll(*OpenSqlite(path_).value())->records, testing::ElementsAre("a", "b"));
  }
  fs::remove(mark_);
  EXPECT_EQ(OpenSqlite(path_).status().code(), Code::kDataLoss);
}

TEST(SqliteDirectory, IsPrivateAndHeldAgainstASecondServer) {
  const TemporaryDirectory parent;
  const fs::path path = parent.path() / "made/on/demand/";
  auto store = OpenSqlite(path).value();
  ASSERT_OK(WriteSnapshot(*store, At(0)));
  for (const auto& entry : fs::recursive_directory_iterator(parent.path())) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
  }
  EXPECT_THAT(OpenSqlite(path).status(), Fails(Code::kFailedPrecondition, "another server"));
  store.reset();
  EXPECT_OK(OpenSqlite(path).status());
}

TEST(SqliteDirectory, CannotBeAFile) {
  const TemporaryDirectory parent;
  WriteFile(parent.path() / "file", "");
  EXPECT_THAT(OpenSqlite(parent.path() / "file").status(),
              Fails(Code::kFailedPrecondition, "Not a directory"));
}

}  // namespace
}  // namespace mutuals::store
