#include "server/api/methods.h"

#include "server/api/rpcs.h"

namespace mutuals::api {
namespace {

using Message = Method::Message;

template <typename Request, typename Reply>
Method ReadMethod(const char* name, Access access = Access::kRead) {
  const Method::ReadSteps steps = {
      [](const Message& request, MinRevision& min_revision) {
        return Validate(static_cast<const Request&>(request), min_revision);
      },
      [](const Message& request, Read& read, Message& reply) {
        return Answer(static_cast<const Request&>(request), read, static_cast<Reply&>(reply));
      }};
  return {name, access, steps, &Request::default_instance(), &Reply::default_instance()};
}

template <typename Request, typename Reply>
Method WriteMethod(const char* name) {
  const Method::WriteSteps steps = {
      [](const Message& request) { return ToWrite(static_cast<const Request&>(request)); },
      [](const engine::Receipt& receipt, Message& reply) {
        static_cast<Reply&>(reply).set_changed_count(receipt.changed_count);
        static_cast<Reply&>(reply).set_revision(receipt.revision);
      }};
  return {name, Access::kWrite, steps, &Request::default_instance(), &Reply::default_instance()};
}

}  // namespace

std::span<const Method> Methods() {
  static const Method kMethods[] = {
      WriteMethod<v1::AddEdgesRequest, v1::AddEdgesResponse>("AddEdges"),
      WriteMethod<v1::RemoveEdgesRequest, v1::RemoveEdgesResponse>("RemoveEdges"),
      WriteMethod<v1::WriteRequest, v1::WriteResponse>("Write"),
      WriteMethod<v1::SetPolicyRequest, v1::SetPolicyResponse>("SetPolicy"),
      ReadMethod<v1::SuggestFriendsRequest, v1::SuggestFriendsResponse>("SuggestFriends",
                                                                        Access::kSuggest),
      ReadMethod<v1::BatchSuggestFriendsRequest, v1::BatchSuggestFriendsResponse>(
          "BatchSuggestFriends", Access::kSuggest),
      ReadMethod<v1::ExplainSuggestionRequest, v1::ExplainSuggestionResponse>("ExplainSuggestion"),
      ReadMethod<v1::ScorePairsRequest, v1::ScorePairsResponse>("ScorePairs", Access::kSuggest),
      ReadMethod<v1::ListMutualsRequest, v1::ListMutualsResponse>("ListMutuals", Access::kSuggest),
      ReadMethod<v1::GetStatsRequest, v1::GetStatsResponse>("GetStats"),
      ReadMethod<v1::GetNodeRequest, v1::GetNodeResponse>("GetNode"),
      ReadMethod<v1::ListLinksRequest, v1::ListLinksResponse>("ListLinks"),
      {"ImportEdges", Access::kWrite, ImportEdges},
      {"ListNodes", Access::kRead, ListNodes},
      {"Export", Access::kWrite, Export},
      {"Backup", Access::kWrite, Backup},
      {"Tune", Access::kWrite, Tune},
  };
  return kMethods;
}

const google::protobuf::ServiceDescriptor& ServiceDescriptor() {
  return *v1::Edge::descriptor()->file()->service(0);
}

}  // namespace mutuals::api
