// libFuzzer target: whatever the bytes, the reader either refuses them or gives valid pairs, which
// then survive an export and an import. The last byte of the input chooses the options.
#include <absl/time/clock.h>

#include <cstdint>
#include <cstdlib>

#include "server/base/limits.h"
#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

ReadOptions OptionsFrom(uint8_t bits) {
  ReadOptions options{.directed = (bits & 1) != 0, .skip_lines = (bits & 2) != 0};
  if (bits & 4) options.header = options.directed;
  if (bits & 8) options.comments = options.directed;
  if (bits & 16) options.delimiter = options.directed ? ',' : ' ';
  if (bits & 32) options.time_column = options.directed ? "3" : "time";
  if (bits & 2) options.where = {{options.directed ? "3" : "status", ""}};
  if (bits & 64) {
    options.source_column = options.directed ? "3" : "to";
    options.target_column = "1";
  }
  return options;
}

void Check(std::string_view file, uint8_t bits) {
  ReadOptions options = OptionsFrom(bits);
  const absl::StatusOr<Contents> read = Read(file, options);
  if (options.time_column.empty()) {  // Detecting times neither fails a file nor changes its pairs.
    options.undated = true;
    const absl::StatusOr<Contents> undated = Read(file, options);
    Require(!undated.ok() || (read.ok() && read->pairs == undated->pairs));
  }
  if (!read.ok()) return;
  const auto latest = static_cast<double>(absl::ToUnixSeconds(absl::Now() + absl::Hours(25)));
  for (const std::optional<double>& time : read->times) {
    Require(!time || (read->summary.times && *time >= 1 && *time <= latest));
  }
  Require(read->summary.pairs == read->pairs.size());
  for (const auto& [source, target] : read->pairs) {
    Require(source != target && !source.empty() && !target.empty());
    Require(source.size() <= limits::kIdBytes && target.size() <= limits::kIdBytes);
  }
  const auto again = Read(Write(read->pairs, bits & 128 ? Format::kJsonLines : Format::kCsv));
  Require(again.ok() && again->pairs == read->pairs);
}

}  // namespace
}  // namespace mutuals::edgelist

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) {
    mutuals::edgelist::Check({reinterpret_cast<const char*>(data), size - 1}, data[size - 1]);
  }
  return 0;
}
