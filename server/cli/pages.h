// Prints a list of ids that the server hands out in pages.
#pragma once

#include <cstdint>
#include <string>

#include "server/base/limits.h"
#include "server/cli/command_line.h"
#include "server/cli/output.h"
#include "server/cli/times.h"
#include "server/client/pages.h"

namespace mutuals::cli {

struct PageFlags {
  void Bind(CommandLine& line) {
    line.Number("--limit", limit, 0, UINT32_MAX, "How many ids to list; 0 lists all");
    line.Text("--page-token", "TOKEN", page_token, "Go on from where an earlier list stopped");
    line.RequireUtf8("--page-token");
    line.Switch("--json", json, "Print JSON");
  }

  uint32_t limit = limits::kDefaultPageSize;
  std::string page_token;
  bool json = false;
};

// Prints an id a line, with its end if it is a snooze, or all the pages merged into one JSON reply.
// `ids_of` gives a reply's list.
template <typename Method, typename Request, typename Response>
absl::Status PrintPages(const client::Client& client, Method method, Request request,
                        client::IdList<Response> ids_of, const PageFlags& flags) {
  request.set_page_token(flags.page_token);
  const size_t limit = flags.limit == 0 ? SIZE_MAX : flags.limit;
  ASSIGN_OR_RETURN(const Response merged,
                   client::ReadPages(client, method, request, ids_of, limit));
  if (flags.json) {
    PrintJson(merged);
    return absl::OkStatus();
  }
  Table table;
  for (const std::string& id : (merged.*ids_of)()) table.push_back({Printable(id)});
  if constexpr (requires { merged.until(); }) {
    for (int i = 0; i < std::min<int>(merged.until_size(), table.size()); ++i) {
      table[i].push_back("until " + FormatMoment(merged.until(i)));
    }
  }
  PrintTable(table);
  if (!merged.next_page_token().empty()) {
    std::fflush(stdout);
    fmt::print(stderr, "Listed {} of {}. For the rest, pass --limit 0 or --page-token={}\n",
               (merged.*ids_of)().size(), merged.total_count(),
               Printable(merged.next_page_token()));
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
