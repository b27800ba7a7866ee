#include "server/store/blob.h"

#include <random>

#include "mutuals/storage/v1/storage.pb.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

using storage::v1::Write;

Write WriteOf(size_t bytes, int alphabet) {
  std::mt19937 random(bytes);
  Write write;
  write.mutable_ids()->resize(bytes);
  for (char& byte : *write.mutable_ids()) byte = static_cast<char>(random() % alphabet);
  return write;
}

TEST(Blob, RoundTripsAtEverySizeAndRatio) {
  Write decoded;
  for (const size_t bytes : {50, 0, 160'000, 16 << 20}) {
    for (const int alphabet : {1, 10, 256}) {
      const Write write = WriteOf(bytes, alphabet);
      ASSERT_OK(DecodeBlob(EncodeBlob(write), decoded));
      EXPECT_TRUE(decoded.ids() == write.ids()) << bytes << " bytes from " << alphabet;
    }
  }
}

TEST(Blob, NoFlippedBitChangesTheMessage) {
  const Write write = WriteOf(500, 10);
  const std::string blob = EncodeBlob(write);
  for (size_t bit = 0; bit < 8 * blob.size(); ++bit) {
    std::string damaged = blob;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    Write decoded;
    const absl::Status status = DecodeBlob(damaged, decoded);
    // A frame has a few bits that mean nothing.
    EXPECT_TRUE(status.ok() ? decoded.ids() == write.ids() : absl::IsDataLoss(status)) << bit;
  }
}

TEST(Blob, RefusesAnyOtherLength) {
  const std::string blob = EncodeBlob(WriteOf(500, 10));
  Write decoded;
  for (size_t length = 0; length < blob.size(); ++length) {
    EXPECT_THAT(DecodeBlob(blob.substr(0, length), decoded), Fails(Code::kDataLoss, "damaged"));
  }
  EXPECT_THAT(DecodeBlob(blob + '\0', decoded), Fails(Code::kDataLoss, "damaged"));
}

TEST(Blob, DoesNotBelieveAHugeStatedSize) {
  const std::string header = {1, '\xfe', '\x28', '\xb5', '\x2f', '\xfd', '\xc4', 0};
  const std::string petabyte = {0, 0, 0, 0, 0, 0, 4, 0};
  const std::string block_of_one_byte_and_checksum = {9, 0, 0, 'x', 1, 2, 3, 4};
  Write decoded;
  EXPECT_THAT(DecodeBlob(header + petabyte + block_of_one_byte_and_checksum, decoded),
              Fails(Code::kDataLoss, "damaged"));
}

TEST(Blob, TellsANewerFormatFromDamage) {
  Write write;
  EXPECT_THAT(DecodeBlob(EncodeBlob(write).replace(0, 2, "\x03\xfc"), write),
              Fails(Code::kFailedPrecondition, "newer Mutuals"));
}

}  // namespace
}  // namespace mutuals::store
