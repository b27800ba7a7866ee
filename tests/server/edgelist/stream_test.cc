// Files that are compressed, or longer than the reader's buffer.
#include <gmock/gmock.h>
#include <zlib.h>

#include "server/edgelist/lines.h"
#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using ::testing::HasSubstr;

std::string Gzip(std::string text) {
  constexpr int kGzipWrapper = 16;
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + kGzipWrapper, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST(Gzip, ReadsEveryMember) { EXPECT_EQ(Outcome(Gzip("1 2\n") + Gzip("2 3\n")), "1>2, 2>3"); }

TEST(Gzip, RefusesEveryTruncation) {
  const std::string packed = Gzip("1 2\n2 3\n3 4\n");
  for (size_t size = 1; size < packed.size(); ++size) {
    EXPECT_THAT(Outcome(packed.substr(0, size)), HasSubstr("cut short")) << size;
  }
}

TEST(Gzip, RefusesDamageToAnyMembersSignature) {
  const std::string member = Gzip("1 2\n");
  for (const size_t at : {size_t{0}, size_t{1}, member.size(), member.size() + 1}) {
    std::string packed = member + member;
    packed[at] ^= 0x40;
    EXPECT_FALSE(Read(packed).ok()) << at;
  }
}

TEST(Gzip, RefusesWhateverFollowsTheLastWholeMember) {
  const std::string member = Gzip("1 2\n");
  EXPECT_THAT(Outcome(member + "2 3\n"), HasSubstr("incorrect header check"));
  for (size_t size = 1; size < member.size(); ++size) {
    EXPECT_THAT(Outcome(member + member.substr(0, size)), HasSubstr("cut short")) << size;
  }
}

TEST(Gzip, RefusesAWrongChecksum) {
  std::string packed = Gzip("1 2\n");
  packed[packed.size() - 8] ^= 1;
  EXPECT_THAT(Outcome(packed), HasSubstr("damaged"));
}

TEST(Buffer, MayEndAtAnyByteOfARow) {
  const std::string_view row = "\"é\r\nx\",b\r\n";
  for (size_t inside = 0; inside <= row.size(); ++inside) {
    std::string file = "from,to\r\na,b\r\n# ";
    file.resize(kRowBytes - inside - 2, '-');
    file.append("\r\n").append(row);
    EXPECT_EQ(Outcome(file), "a>b, é\r\nx>b") << inside;
    EXPECT_THAT(Outcome(file + "c\r\n"), HasSubstr("line 6:")) << inside;
  }
}

TEST(Buffer, NumbersLinesFarIntoTheFile) {
  EXPECT_THAT(Outcome(Gzip(Repeat("100000 200000\n", 200'000) + "1 \xFF\n")),
              HasSubstr("line 200001: the text is not UTF-8"));
}

TEST(Buffer, BoundsARow) {
  EXPECT_THAT(Outcome("a,b\n" + std::string(kRowBytes, 'x')), HasSubstr("line 2: the line passes"));
  EXPECT_THAT(Outcome("from,to\na,\"" + Repeat("x\n", kRowBytes) + "\"\n"),
              HasSubstr("line 2: a quote is not closed"));
}

}  // namespace
}  // namespace mutuals::edgelist
