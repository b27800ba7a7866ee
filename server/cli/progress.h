// A line on stderr that shows how far a long step has got, if stderr is a terminal. It is erased
// when the step ends. Not thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mutuals::cli {

class Progress {
 public:
  // As in "Sent 1,200 pairs".
  Progress(std::string verb, std::string noun);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Erase(); }

  // `share_done` is from 0 to 1, if it is known. `more` ends the line.
  void Update(uint64_t count, std::optional<double> share_done = std::nullopt,
              std::string_view more = {});
  // Update, as a callback.
  auto Updater() {
    return [this](uint64_t count, std::optional<double> share_done) { Update(count, share_done); };
  }
  // Makes way for other output.
  void Erase();

 private:
  std::string verb_;
  std::string noun_;
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_redraw_;
};

}  // namespace mutuals::cli
