// A request parses the same however its bytes are divided.
#include <random>

#include "server/base/limits.h"
#include "server/transport/http/request_parser.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

// Offers `text` in pieces of `size`, and gives what is left over once the request is whole.
absl::StatusOr<std::string> Feed(RequestParser& parser, std::string_view text, size_t size) {
  std::string pending;
  while (!parser.is_done()) {
    if (text.empty()) return absl::OutOfRangeError("the request never ended");
    pending += text.substr(0, size);
    text.remove_prefix(std::min(size, text.size()));
    std::string_view input = pending;
    if (!parser.is_header_done()) RETURN_IF_ERROR(parser.ParseHeaders(input));
    if (parser.is_header_done()) RETURN_IF_ERROR(parser.ParseBody(input));
    pending = std::string(input);
  }
  return pending.append(text);
}

TEST(RequestParser, TakesExactlyOneRequestFromPiecesOfAnySize) {
  const std::string head = "POST /path?query HTTP/1.1\r\nHOST: a\r\nOther: b\r\nhost: c\r\n";
  for (const char* rest :
       {"Content-Length: 5\r\n\r\nhelloNEXT",
        "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\n\r\nNEXT",
        "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nHost: trailer\r\n\r\nNEXT"}) {
    const std::string text = head + rest;
    for (size_t size = 1; size <= text.size(); ++size) {
      SCOPED_TRACE(testing::Message() << rest << " in pieces of " << size);
      RequestParser parser;
      EXPECT_EQ(Feed(parser, text, size), absl::StatusOr<std::string>("NEXT"));
      EXPECT_EQ(parser.request().path, "/path");
      EXPECT_EQ(parser.request().host, "a, c");
      EXPECT_EQ(parser.request().body, "hello");
    }
  }
}

TEST(RequestParser, RefusesOrAwaitsTheRestOfADamagedRequest) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text =
        "POST / HTTP/1.1\r\nA: b\r\nTransfer-Encoding: chunked\r\n\r\n"
        "2;x=\"y\"\r\nhe\r\n0\r\nC: d\r\n\r\n";
    for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
      const char* pieces[] = {"", "\r", "\n", "\r\n", " ", "0", "f", ";", ":", "\"", "\xff"};
      text.replace(random() % text.size(), random() % 4, pieces[random() % std::size(pieces)]);
    }
    RequestParser parser;
    const Code code = Feed(parser, text, 1 + random() % text.size()).status().code();
    EXPECT_THAT(code, testing::AnyOf(Code::kOk, Code::kOutOfRange, Code::kInvalidArgument));
    refused += code == Code::kInvalidArgument;
  }
  EXPECT_GT(refused, 5'000);
}

TEST(RequestParser, BoundsHeadersAndTheLinesOfChunks) {
  std::string many;
  while (many.size() < 2 * limits::kHttpHeaderBytes) many += "Host: a\r\n";
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string long_line(many.size(), 'a');
  const std::string texts[] = {"GET / HTTP/1.1\r\n" + many, "GET /" + long_line,
                               chunked + "0\r\n" + many, chunked + "1;" + long_line};
  for (const std::string& text : texts) {
    for (const size_t size : {1, 9, 1000, 16'000}) {
      RequestParser parser;
      EXPECT_THAT(Feed(parser, text, size).status(), Fails(Code::kInvalidArgument, "16 KiB"));
    }
  }
}

}  // namespace
}  // namespace mutuals::transport
