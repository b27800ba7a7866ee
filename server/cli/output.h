// How commands print. Ids are chosen by strangers, so none reaches a terminal with its control
// characters intact.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace mutuals::cli {

// The id as it is, or quoted and escaped if it is empty or holds a space, a comma, a quote, a
// backslash or anything unprintable.
std::string Printable(std::string_view id);

// The text with line breaks and other unprintable characters escaped.
std::string OneLine(std::string_view text);

// "1,200".
std::string Grouped(uint64_t count);

// "1 edge", "1,200 edges".
std::string Counted(uint64_t count, std::string_view noun);

// Six significant digits, which is how far a score is right; whole numbers in full.
std::string FormatScore(double score);

inline std::string YesOrNo(bool value) { return value ? "yes" : "no"; }

// Prints the rows in aligned columns. Cells that hold ids must have been through Printable().
using Table = std::vector<std::vector<std::string>>;
void PrintTable(const Table& rows);

// One line of JSON with every field, under the names that the .proto file gives them.
std::string ToJson(const google::protobuf::Message& message);
void PrintJson(const google::protobuf::Message& message);

}  // namespace mutuals::cli
