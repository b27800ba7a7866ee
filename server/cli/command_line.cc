// The only file that includes CLI11, which is slow to compile. CLI11 splits the arguments and lays
// out the help. Values are converted here, because it would read 010 as eight.
#include "server/cli/command_line.h"

#include <absl/strings/ascii.h>
#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "server/base/utf8.h"
#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

constexpr char kUsagePayload[] = "mutuals/usage";
constexpr size_t kFlagColumns = 32;
constexpr size_t kHelpColumns = 100 - kFlagColumns;

std::string VariableFor(std::string_view flag) {
  const std::string name(flag.substr(flag.find_first_not_of('-')));
  return "MUTUALS_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
}

std::string HelpText(std::string_view help, std::string_view initial) {
  const std::string text =
      initial.empty() ? std::string(help) : fmt::format("{} (default: {})", help, initial);
  std::vector<std::string> lines;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (lines.empty() || lines.back().size() + word.size() >= kHelpColumns) {
      lines.emplace_back(word);
    } else {
      absl::StrAppend(&lines.back(), " ", word);
    }
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

bool ParseBytes(std::string text, uint64_t& bytes) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) return false;
  const CLI::AsSizeValue rewrite_in_bytes(/*kb_is_1000=*/true);
  try {
    rewrite_in_bytes(text);
  } catch (const CLI::ValidationError&) {
    return false;
  }
  return absl::SimpleAtoi(text, &bytes);
}

// Errors, logs and even file names repeat a flag's value, so one like this is refused unread.
bool HoldsPassword(const std::string& value) {
  static const RE2 kPassword(R"((?is)://[^/]*:.*@|(^|[\s?&;])\w*password\s*=)");
  return RE2::PartialMatch(value, kPassword);
}

// Names only the first, and only up to any punctuation: a stray URL or value may hold a password.
absl::Status UnexpectedArguments(std::vector<std::string> arguments) {
  std::erase(arguments, "--");
  const std::string first = arguments.empty() ? "--" : arguments.front();
  const auto end =
      std::ranges::find_if(first, [](char c) { return c != '-' && absl::ascii_ispunct(c); });
  return UsageError("the argument {}{} was not expected", std::string(first.begin(), end),
                    end == first.end() ? "" : "...");
}

}  // namespace

absl::Status AsUsageError(absl::Status status) {
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

struct CommandLine::Parser {
  // Stores a value, or returns false if it is not acceptable.
  using Setter = std::function<bool(const std::string&)>;

  struct Binding {
    CLI::Option* option;
    std::string expected;
    Setter set;
    Source source = Source::kDefault;
    bool may_hold_password = false;
  };

  CLI::Option* Bind(CLI::Option* option, std::string expected, Setter set) {
    bindings.emplace(option->get_name(), Binding{option, std::move(expected), std::move(set)});
    return option;
  }

  CLI::Option* Add(std::string_view name, std::string_view placeholder, const std::string& help,
                   std::string expected, Setter set) {
    CLI::Option* option = app.add_option(std::string(name))->description(help)->group(group);
    return Bind(option->option_text(std::string(placeholder)), std::move(expected), std::move(set));
  }

  template <typename T>
  CLI::Option* AddText(std::string_view name, std::string_view placeholder, const std::string& help,
                       T& value) {
    return Add(name, placeholder, help, "text", [&value](const std::string& text) {
      value = text;
      return true;
    });
  }

  static absl::Status Fill(Binding& binding) {
    std::string origin = binding.option->get_name();
    std::vector<std::string> values = binding.option->results();
    if (!values.empty()) {
      binding.source = Source::kArguments;
    } else if (binding.option->nonpositional()) {
      origin = VariableFor(origin);
      if (const char* value = std::getenv(origin.c_str()); value != nullptr && *value != '\0') {
        values = {value};
        binding.source = Source::kEnvironment;
      }
    }
    for (const std::string& value : values) {
      if (!binding.may_hold_password && HoldsPassword(value)) {
        return UsageError(
            "{} was given what looks like a database's address and password, which "
            "belong after --postgres",
            origin);
      }
      if (!binding.set(value)) {
        return UsageError("{} must be {}, not {:?}", origin, binding.expected, value);
      }
    }
    return absl::OkStatus();
  }

  CLI::App app;
  std::vector<std::string> reversed_arguments;
  std::map<std::string, Binding, std::less<>> bindings;
  std::string group = "Options";
  std::string footer;
  bool printed_help = false;
};

CommandLine::CommandLine(std::string_view command, std::string_view summary,
                         std::span<char*> arguments)
    : parser_(std::make_unique<Parser>()) {
  parser_->app.name(fmt::format("mutuals {}", command))->description(fmt::format("{}\n", summary));
  parser_->app.set_help_flag("-h,--help", "Print this help");
  parser_->app.get_formatter()->column_width(kFlagColumns);
  parser_->app.option_defaults()->take_all();
  parser_->reversed_arguments.assign(arguments.rbegin(), arguments.rend());
}

CommandLine::~CommandLine() = default;

void CommandLine::Footer(std::string_view text) { parser_->footer = fmt::format("{}\n\n", text); }

void CommandLine::Group(std::string_view heading) { parser_->group = heading; }

void CommandLine::Positional(std::string_view name, std::string& value, std::string_view help) {
  parser_->AddText(name, " ", HelpText(help, ""), value)->required();
}

void CommandLine::Positional(std::string_view name, std::optional<std::string>& value,
                             std::string_view help) {
  parser_->AddText(name, " ", HelpText(help, ""), value);
}

void CommandLine::Positional(std::string_view name, std::vector<std::string>& values,
                             std::string_view help) {
  const auto append = [&values](const std::string& text) {
    values.push_back(text);
    return true;
  };
  parser_->Add(name, " ", HelpText(help, ""), "text", append)
      ->required()
      ->expected(1, -1)
      ->allow_extra_args();
}

void CommandLine::RequireUtf8(std::string_view name) {
  Parser::Binding& binding = parser_->bindings.at(std::string(name));
  binding.expected = "UTF-8 text";
  binding.may_hold_password = true;
  binding.set = [set = std::move(binding.set)](const std::string& text) {
    return IsUtf8(text) && set(text);
  };
}

void CommandLine::Secret(std::string_view flag, std::string_view placeholder, std::string& value,
                         std::string_view help) {
  Text(flag, placeholder, value, help);
  parser_->bindings.at(std::string(flag)).may_hold_password = true;
}

void CommandLine::Switch(std::string_view flag, bool& value, std::string_view help) {
  CLI::Option* option = parser_->app.add_flag(std::string(flag));
  parser_->Bind(option->description(HelpText(help, value ? "true" : ""))->group(parser_->group),
                "true or false",
                [&value](const std::string& text) { return absl::SimpleAtob(text, &value); });
}

void CommandLine::Text(std::string_view flag, std::string_view placeholder, std::string& value,
                       std::string_view help) {
  parser_->AddText(flag, placeholder, HelpText(help, value), value);
}

void CommandLine::Text(std::string_view flag, std::string_view placeholder,
                       std::optional<std::string>& value, std::string_view help) {
  parser_->AddText(flag, placeholder, HelpText(help, ""), value);
}

void CommandLine::Repeated(std::string_view flag, std::string_view placeholder,
                           std::vector<std::string>& values, std::string_view help) {
  parser_->Add(flag, placeholder, HelpText(fmt::format("{} (repeatable)", help), ""), "text",
               [&values](const std::string& text) {
                 values.push_back(text);
                 return true;
               });
}

void CommandLine::Bytes(std::string_view flag, uint64_t& value, std::string_view help) {
  parser_->Add(flag, "SIZE", HelpText(help, value == 0 ? "" : fmt::to_string(value)),
               "a size such as 65536, 500MB or 4GiB",
               [&value](const std::string& text) { return ParseBytes(text, value); });
}

void CommandLine::Number(std::string_view flag, double& value, double min, double max,
                         std::string_view help) {
  const auto in_range = [min, max](double number) { return min <= number && number <= max; };
  parser_->Add(flag, "NUMBER", HelpText(help, in_range(value) ? fmt::to_string(value) : ""),
               fmt::format("a number from {} to {}", min, max),
               [&value, in_range](const std::string& text) {
                 return absl::SimpleAtod(text, &value) && in_range(value);
               });
}

void CommandLine::Integer(std::string_view flag, int64_t initial, int64_t min, int64_t max,
                          std::string_view help, std::function<void(int64_t)> set) {
  const auto in_range = [min, max](int64_t number) { return min <= number && number <= max; };
  parser_->Add(flag, "N", HelpText(help, in_range(initial) ? fmt::to_string(initial) : ""),
               fmt::format("a whole number from {} to {}", min, max),
               [set = std::move(set), in_range](const std::string& text) {
                 int64_t number = 0;
                 if (!absl::SimpleAtoi(text, &number) || !in_range(number)) return false;
                 set(number);
                 return true;
               });
}

void CommandLine::Name(std::string_view flag, const std::vector<std::string>& names,
                       std::string_view initial, std::string_view help,
                       std::function<void(size_t)> set) {
  const std::string list = fmt::to_string(fmt::join(names, ", "));
  parser_->Add(flag, "NAME", HelpText(fmt::format("{}: {}", help, list), initial), "one of " + list,
               [set = std::move(set), names](const std::string& text) {
                 const auto found = std::ranges::find(names, text);
                 if (found != names.end()) set(found - names.begin());
                 return found != names.end();
               });
}

absl::Status CommandLine::Parse() {
  parser_->app.footer(parser_->footer +
                      "Each flag also reads from the environment: --some-flag from "
                      "MUTUALS_SOME_FLAG.\nPut -- before arguments that start with a dash.");
  try {
    parser_->app.parse(parser_->reversed_arguments);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", parser_->app.help());
    parser_->printed_help = true;
    return absl::CancelledError("printed help");
  } catch (const CLI::ExtrasError&) {
    return UnexpectedArguments(parser_->app.remaining());
  } catch (const CLI::ParseError& error) {
    return UsageError("{}", error.what());
  }
  for (auto& [name, binding] : parser_->bindings) RETURN_IF_ERROR(Parser::Fill(binding));
  return absl::OkStatus();
}

CommandLine::Source CommandLine::SourceOf(std::string_view flag) const {
  return parser_->bindings.at(std::string(flag)).source;
}

int CommandLine::Finish(const absl::Status& result) const {
  if (result.ok() || parser_->printed_help) return EXIT_SUCCESS;
  const std::string& name = parser_->app.get_name();
  const std::string message = OneLine(MessageOf(result));
  if (!result.GetPayload(kUsagePayload)) {
    fmt::print(stderr, "{}: {}\n", name, message);
    return EXIT_FAILURE;
  }
  fmt::print(stderr, "{0}: {1} (see `{0} --help`)\n", name, message);
  return kUsageExitStatus;
}

}  // namespace mutuals::cli
