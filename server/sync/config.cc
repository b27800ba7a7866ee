#include "server/sync/config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/read_file.h"
#include "server/base/span.h"
#include "server/pq/url.h"

namespace mutuals::sync {
namespace {

// PostgreSQL's, for the name of a slot.
constexpr size_t kNameBytes = 63;

template <typename... Args>
absl::Status Mistake(const toml::node& at, fmt::format_string<Args...> format, Args&&... args) {
  return Error(Code::kInvalidArgument, "line {}: {}", at.source().begin.line,
               fmt::format(format, std::forward<Args>(args)...));
}

absl::StatusOr<std::string> ToText(const toml::node& value, std::string_view key) {
  const std::optional<std::string> text = value.value_exact<std::string>();
  if (!text) return Mistake(value, "{} must be a string in quotes", key);
  if (text->find('\0') != std::string::npos) return Mistake(value, "{} has a NUL in it", key);
  if (text->empty()) return Mistake(value, "{} is empty", key);
  return *text;
}

absl::Status CheckLabelKey(const toml::node& at, std::string_view key, size_t count) {
  if (count > limits::kLabelKeys) return Mistake(at, "over {} label keys", limits::kLabelKeys);
  if (!key.empty() && key.size() <= limits::kIdBytes) return absl::OkStatus();
  return Mistake(at, "a label key must have 1 to {} bytes", limits::kIdBytes);
}

// One table of the file. It notes the keys that are asked for, so that it can refuse the rest.
class Section {
 public:
  Section(const toml::table& table, std::string title) : table_(table), title_(std::move(title)) {}

  const toml::node* Find(std::string_view key) {
    known_.push_back(key);
    return table_.get(key);
  }

  // An error is kept for Finish.
  void Read(std::string_view key, std::string& text) {
    const toml::node* value = Find(key);
    if (value == nullptr) return;
    const absl::StatusOr<std::string> read = ToText(*value, key);
    status_.Update(read.status());
    text = read.value_or("");
  }

  void Require(std::string_view key, std::string& text) {
    if (!table_.contains(key)) status_.Update(Mistake(table_, "{} needs {}", title_, key));
    Read(key, text);
  }

  // A mistyped key comes first, since it is often why another is missing.
  absl::Status Finish() const {
    for (const auto& [key, value] : table_) {
      if (std::ranges::count(known_, key.str()) > 0) continue;
      return Mistake(value, "{} has no key {:?}; it takes {}", title_, key.str(),
                     fmt::join(known_, ", "));
    }
    return status_;
  }

 private:
  const toml::table& table_;
  const std::string title_;
  std::vector<std::string_view> known_;
  absl::Status status_;
};

absl::Status ReadLabels(const toml::node& node, std::map<std::string, std::string>& labels) {
  if (!node.is_table()) return Mistake(node, "labels must be like {{ key = \"SQL\" }}");
  for (const auto& [key, value] : *node.as_table()) {
    RETURN_IF_ERROR(CheckLabelKey(value, key.str(), labels.size() + 1));
    ASSIGN_OR_RETURN(labels[std::string(key.str())],
                     ToText(value, fmt::format("the label {:?}", key.str())));
  }
  return absl::OkStatus();
}

absl::StatusOr<TableConfig> ReadTable(const KindInfo& info, const toml::table& table) {
  const bool is_nodes = info.kind == Kind::kNodes;
  Section section(table, is_nodes ? "[nodes]" : fmt::format("[[{}]]", info.name));
  TableConfig config = {info.kind};
  section.Require("table", config.table);
  section.Require(info.first_key, config.id_columns.emplace_back());
  if (!is_nodes) section.Require(info.second_key, config.id_columns.emplace_back());
  section.Read("where", config.where);
  if (info.kind == Kind::kEdges) section.Read("time", config.time);
  if (info.kind == Kind::kGroups) section.Read("prefix", config.prefix);
  if (is_nodes) {
    section.Read("erased", config.erased);
    section.Read("suggestible", config.suggestible);
    section.Read("usable_as_mutual", config.usable_as_mutual);
    section.Read("active", config.time);
    if (const toml::node* labels = section.Find("labels")) {
      RETURN_IF_ERROR(ReadLabels(*labels, config.labels));
    }
  }
  RETURN_IF_ERROR(section.Finish());
  if (config.prefix.size() >= limits::kIdBytes) {
    return Mistake(table, "prefix leaves no room in an id of {} bytes", limits::kIdBytes);
  }
  if (info.users_in_pair == 2 && config.id_columns[0] == config.id_columns[1]) {
    return Mistake(table, "source and target are the same column");
  }
  return config;
}

absl::Status ReadTables(const KindInfo& info, const toml::node& node, Config& config) {
  if (info.kind == Kind::kNodes) {
    if (!node.is_table()) return Mistake(node, "there is one table of nodes, so write [nodes]");
    ASSIGN_OR_RETURN(config.tables.emplace_back(), ReadTable(info, *node.as_table()));
    return absl::OkStatus();
  }
  if (!node.is_array_of_tables()) {
    return Mistake(node, "there can be several tables of {0}, so write [[{0}]]", info.name);
  }
  for (const toml::node& table : *node.as_array()) {
    ASSIGN_OR_RETURN(config.tables.emplace_back(), ReadTable(info, *table.as_table()));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Policy> ReadPolicy(const toml::node& node) {
  if (!node.is_table()) return Mistake(node, "policy must be a section, so write [policy]");
  Section section(*node.as_table(), "[policy]");
  v1::Policy policy;
  if (const toml::node* keys = section.Find("must_match")) {
    if (!keys->is_array()) return Mistake(*keys, "must_match must be a list, like [\"age\"]");
    for (const toml::node& item : *keys->as_array()) {
      ASSIGN_OR_RETURN(const std::string key, ToText(item, "a key in must_match"));
      RETURN_IF_ERROR(CheckLabelKey(item, key, policy.must_match_size() + 1));
      policy.add_must_match(key);
    }
  }
  std::string cooldown = "0";
  section.Read("removal_cooldown", cooldown);
  RETURN_IF_ERROR(section.Finish());
  const auto span = ParseSpan("removal_cooldown", cooldown);
  if (!span.ok()) return Mistake(node, "{}", MessageOf(span.status()));
  if (span->ByteSizeLong() > 0) *policy.mutable_removal_cooldown() = *span;
  return policy;
}

bool IsSlotName(std::string_view name) {
  return name.size() <= kNameBytes && std::ranges::all_of(name, [](char c) {
           return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
         });
}

absl::StatusOr<Config> ToConfig(const toml::table& file) {
  Section section(file, "the top of the file");
  Config config;
  section.Read("database", config.database);
  section.Read("name", config.name);
  if (const toml::node* policy = section.Find("policy")) {
    ASSIGN_OR_RETURN(config.policy, ReadPolicy(*policy));
  }
  for (const KindInfo& info : kKinds) {
    const toml::node* tables = section.Find(info.name);
    if (tables != nullptr) RETURN_IF_ERROR(ReadTables(info, *tables, config));
  }
  RETURN_IF_ERROR(section.Finish());
  if (!IsSlotName(config.name)) {
    return Mistake(*file.get("name"), "name may have up to {} of a to z, 0 to 9 and _", kNameBytes);
  }
  if (config.tables.empty())
    return absl::InvalidArgumentError("it lists no table, as [[edges]] does");
  if (!config.database.empty()) RETURN_IF_ERROR(pq::CheckUrl(config.database));
  return config;
}

absl::StatusOr<toml::table> Parse(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    // The parser quotes what it stumbled on, which may be part of a password.
    const size_t number = error.source().begin.line;
    const std::vector<std::string> lines = absl::StrSplit(text, '\n');
    const bool is_secret =
        number <= lines.size() &&
        std::ranges::any_of(std::array{"database", "password", "://"}, [&](const char* sign) {
          return lines[number - 1].find(sign) != std::string::npos;
        });
    return Error(Code::kInvalidArgument, "line {}: {}", number,
                 is_secret ? "this is not valid TOML; check its quotes and backslashes"
                           : error.description());
  }
}

}  // namespace

bool Config::Has(Kind kind) const {
  return std::ranges::count(tables, kind, &TableConfig::kind) > 0;
}

absl::StatusOr<Config> ReadConfig(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  const absl::StatusOr<toml::table> file = Parse(text);
  absl::StatusOr<Config> config = file.ok() ? ToConfig(*file) : file.status();
  return config.ok() ? config : Annotate(path, config.status());
}

}  // namespace mutuals::sync
