#include "server/store/blob.h"

#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

#include "server/store/errors.h"

namespace mutuals::store {
namespace {

constexpr auto kNewestFormat = static_cast<uint8_t>(Format::kAudience);
// The version and its complement, so that a flipped bit is not taken for a newer format.
constexpr size_t kHeaderBytes = 2;
// The fastest level that still entropy-codes literals, which is where ids and gaps shrink.
constexpr int kLevel = 1;
// The most memory that a frame's header can ask for: 8 MiB, as any level up to 19 needs at most.
constexpr int kMaxWindowLog = 23;
// A frame's stated size is believed up to this many times its own. Past that, the buffer grows only
// as content arrives.
constexpr size_t kPlausibleRatio = 32;

// With valid parameters and room for the result, compression fails only for lack of memory.
size_t Checked(size_t result) {
  if (ZSTD_isError(result)) throw std::bad_alloc();
  return result;
}

struct Compressor {
  Compressor() {
    if (!context) throw std::bad_alloc();
    Checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel));
    Checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
  }
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

struct Decompressor {
  Decompressor() {
    if (!context) throw std::bad_alloc();
    Checked(ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxWindowLog));
  }
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

absl::Status Damaged(std::string_view cause) {
  return Error(Code::kDataLoss, "stored data is damaged ({})", cause);
}

absl::StatusOr<std::string> Decompress(std::string_view frame) {
  thread_local const Decompressor decompressor;
  ZSTD_DCtx* context = decompressor.context.get();
  ZSTD_DCtx_reset(context, ZSTD_reset_session_only);

  const size_t stated_bytes = ZSTD_getFrameContentSize(frame.data(), frame.size());
  std::string content(std::min(stated_bytes, frame.size() * kPlausibleRatio), '\0');
  ZSTD_inBuffer in{frame.data(), frame.size(), 0};
  ZSTD_outBuffer out{content.data(), content.size(), 0};
  while (const size_t result = ZSTD_decompressStream(context, &out, &in)) {
    if (ZSTD_isError(result)) return Damaged(ZSTD_getErrorName(result));
    if (out.pos < out.size) return Damaged("it is cut short");
    content.resize(2 * content.size() + 1);
    out = {content.data(), content.size(), out.pos};
  }
  if (in.pos != in.size || out.pos != stated_bytes) return Damaged("its length is wrong");
  content.resize(out.pos);
  return content;
}

}  // namespace

std::string EncodeBlob(const google::protobuf::MessageLite& message, Format format) {
  thread_local const Compressor compressor;
  const std::string content = message.SerializeAsString();
  std::string blob(kHeaderBytes + ZSTD_compressBound(content.size()), '\0');
  blob[0] = static_cast<char>(format);
  blob[1] = static_cast<char>(~blob[0]);
  const size_t frame_bytes =
      Checked(ZSTD_compress2(compressor.context.get(), blob.data() + kHeaderBytes,
                             blob.size() - kHeaderBytes, content.data(), content.size()));
  blob.resize(kHeaderBytes + frame_bytes);
  return blob;
}

absl::Status DecodeBlob(std::string_view blob, google::protobuf::MessageLite& message) {
  if (blob.size() <= kHeaderBytes) return Damaged("it is cut short");
  const auto format = static_cast<uint8_t>(blob[0]);
  if (format == 0 || blob[1] != static_cast<char>(~format)) return Damaged("its header is wrong");
  if (format > kNewestFormat) return NewerFormatError("stored data", format, kNewestFormat);
  ASSIGN_OR_RETURN(const std::string content, Decompress(blob.substr(kHeaderBytes)));
  return message.ParseFromString(content) ? absl::OkStatus() : Damaged("it does not parse");
}

}  // namespace mutuals::store
