// What a subcommand is written against. A command is a function that binds flags to its own
// variables, parses, and goes to work:
//
//   absl::Status Greet(CommandLine& line) {
//     std::string name;
//     uint32_t times = 1;
//     line.Positional("NAME", name, "Whom to greet");
//     line.Number("--times", times, 1, 100, "How often");
//     RETURN_IF_ERROR(line.Parse());
//     ...
//   }
//
// A variable's value at the time of binding is the default, and --help shows it. A flag that is not
// among the arguments is read from the environment: --times from MUTUALS_TIMES. An empty variable
// counts as unset. Not thread-safe.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/base/status.h"

namespace mutuals::cli {

inline constexpr int kUsageExitStatus = 2;

// Marks a failure as a mistake in the arguments.
absl::Status AsUsageError(absl::Status status);

template <typename... Args>
absl::Status UsageError(fmt::format_string<Args...> format, Args&&... args) {
  return AsUsageError(Error(Code::kInvalidArgument, format, std::forward<Args>(args)...));
}

class CommandLine {
 public:
  // Where a flag's value came from, in rising order of precedence.
  enum class Source { kDefault, kEnvironment, kArguments };

  CommandLine(std::string_view command, std::string_view summary, std::span<char*> arguments);
  ~CommandLine();

  // Text for the end of --help, such as examples.
  void Footer(std::string_view text);
  // The heading under which --help lists the flags that are bound from now on.
  void Group(std::string_view heading);

  void Positional(std::string_view name, std::string& value, std::string_view help);
  // May be left out, so it goes last.
  void Positional(std::string_view name, std::optional<std::string>& value, std::string_view help);
  // Takes one argument or more, so it goes last.
  void Positional(std::string_view name, std::vector<std::string>& values, std::string_view help);
  // Requires UTF-8 of a positional or flag that is already bound, as Protobuf does of any string.
  // Such text is a user's, so it may look like a URL with a password.
  void RequireUtf8(std::string_view name);
  // A positional that names a node.
  void Id(std::string_view name, std::string& value, std::string_view help) {
    Positional(name, value, help);
    RequireUtf8(name);
  }

  // `--flag`, `--flag=true` or `--flag=false`.
  void Switch(std::string_view flag, bool& value, std::string_view help);
  // `placeholder` stands for the value in --help: "FILE", "HOST:PORT".
  void Text(std::string_view flag, std::string_view placeholder, std::string& value,
            std::string_view help);
  // The same where an empty value differs from none.
  void Text(std::string_view flag, std::string_view placeholder, std::optional<std::string>& value,
            std::string_view help);
  // The same for a value that no message repeats. Any other flag refuses a URL with a password.
  void Secret(std::string_view flag, std::string_view placeholder, std::string& value,
              std::string_view help);
  // One value each time the flag is given, or one from the environment. Commas are not special.
  void Repeated(std::string_view flag, std::string_view placeholder,
                std::vector<std::string>& values, std::string_view help);
  // A size such as 65536, 500MB or 4GiB. A default of 0 is not shown.
  void Bytes(std::string_view flag, uint64_t& value, std::string_view help);

  // A decimal number from `min` to `max`. A default outside that range means unset and is not
  // shown.
  void Number(std::string_view flag, double& value, double min, double max, std::string_view help);
  template <std::integral T>
  void Number(std::string_view flag, T& value, int64_t min, int64_t max, std::string_view help) {
    Integer(flag, value, min, max, help, [&value](int64_t parsed) { value = parsed; });
  }

  // One of the named `choices`.
  template <typename T>
  void Choice(std::string_view flag, T& value,
              std::type_identity_t<std::vector<std::pair<std::string_view, T>>> choices,
              std::string_view help) {
    std::vector<std::string> names;
    std::string_view initial;
    for (const auto& [name, choice] : choices) {
      names.emplace_back(name);
      if (choice == value) initial = name;
    }
    Name(flag, names, initial, help,
         [&value, choices](size_t index) { value = choices[index].second; });
  }

  // Fills the bound variables. Unless the result is OK the command must return it at once: either
  // the arguments were wrong, or they asked for help and it has been printed.
  absl::Status Parse();
  // Valid after Parse().
  Source SourceOf(std::string_view flag) const;
  bool IsGiven(std::string_view flag) const { return SourceOf(flag) != Source::kDefault; }

  // Reports a command's result on stderr and gives the exit status: 0, 1 for a failure, or 2 for a
  // usage error.
  int Finish(const absl::Status& result) const;

 private:
  struct Parser;

  void Integer(std::string_view flag, int64_t initial, int64_t min, int64_t max,
               std::string_view help, std::function<void(int64_t)> set);
  void Name(std::string_view flag, const std::vector<std::string>& names, std::string_view initial,
            std::string_view help, std::function<void(size_t)> set);

  std::unique_ptr<Parser> parser_;
};

}  // namespace mutuals::cli
