// Reads and writes lists of pairs that are held in strings.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/edgelist/reader.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {

using graph::Relation;
using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Contents {
  Pairs pairs;
  std::vector<std::optional<double>> times;
  ReadSummary summary;
};

inline absl::StatusOr<Contents> Read(std::string_view bytes, const ReadOptions& options = {}) {
  std::string copy(bytes);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(copy.data(), copy.size(), "rb"),
                                                   std::fclose);
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot make the file");
  Contents contents;
  const auto keep = [&](const Pair& pair) {
    contents.pairs.emplace_back(pair.source, pair.target);
    contents.times.push_back(pair.time);
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(contents.summary, ReadPairs(file.get(), options, keep));
  return contents;
}

// The pairs as "a>b, b>c", or the error.
inline std::string Outcome(std::string_view bytes, const ReadOptions& options = {}) {
  const absl::StatusOr<Contents> contents = Read(bytes, options);
  if (!contents.ok()) return fmt::format("error: {}", MessageOf(contents.status()));
  std::string text;
  for (const auto& [source, target] : contents->pairs) {
    text += fmt::format("{}{}>{}", text.empty() ? "" : ", ", source, target);
  }
  return text;
}

inline std::string Write(const Pairs& pairs, Format format, Relation relation = Relation::kEdge) {
  std::string text;
  AppendHeader(format, relation, text);
  for (const auto& [source, target] : pairs) AppendPair(format, relation, source, target, text);
  return text;
}

}  // namespace mutuals::edgelist
