// Flags that several reading commands share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mutuals/v1/mutuals.pb.h"
#include "server/base/limits.h"
#include "server/cli/command_line.h"

namespace mutuals::cli {

void BindMinRevision(CommandLine& line, std::string& revision);

// Every option of a SuggestFriendsRequest but the viewer.
struct SuggestFlags {
  // `seed_flag` is for a command whose own --seed is for random numbers.
  void Bind(CommandLine& line, std::string_view seed_flag = "--seed");
  absl::StatusOr<v1::SuggestFriendsRequest> ToRequest() const;

  uint32_t limit = limits::kDefaultSuggestions;
  v1::Scorer scorer = v1::SCORER_ADAMIC_ADAR;
  std::vector<std::string> exclude;
  uint32_t min_mutuals = 0;
  uint32_t max_named_mutuals = 0;
  uint32_t max_named_groups = 0;
  std::optional<std::string> active_within;
  bool fill_with_popular = false;
  std::string min_revision;
  std::vector<std::string> filters;
  std::vector<std::string> same;
  std::vector<std::string> seeds;
  std::optional<std::string> similar_to;
  std::vector<std::string> candidates;
  std::string rotation;
};

}  // namespace mutuals::cli
