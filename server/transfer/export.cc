#include "server/transfer/export.h"

#include "server/base/relations.h"

namespace mutuals::transfer {

absl::Status Export(const client::Client& client, graph::Relation relation, edgelist::Format format,
                    LineSink output, ProgressFn progress) {
  v1::ExportRequest request;
  request.set_relation(InfoOf(relation).api);
  uint64_t pairs = 0;
  std::string text;
  edgelist::AppendHeader(format, relation, text);
  return client.Read(&client::Stub::Export, request, [&](const v1::ExportResponse& part) {
    for (const v1::Edge& pair : part.pairs()) {
      edgelist::AppendPair(format, relation, pair.source(), pair.target(), text);
    }
    RETURN_IF_ERROR(output(text));
    text.clear();
    pairs += part.pairs_size();
    progress(pairs, std::nullopt);
    return absl::OkStatus();
  });
}

}  // namespace mutuals::transfer
