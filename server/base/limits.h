// The sizes that the API promises and enforces. docs/limits.md lists them for users.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace mutuals::limits {

inline constexpr size_t kIdBytes = 256;
inline constexpr size_t kChangesPerWrite = 10'000;
inline constexpr size_t kPairsPerRead = 10'000;
inline constexpr size_t kRequestsPerBatch = 1'000;
// In each of `exclude`, `seeds` and `candidates`.
inline constexpr size_t kIdsPerList = 10'000;

inline constexpr size_t kLabelKeys = 32;
inline constexpr size_t kFilters = 16;
inline constexpr size_t kValuesPerFilter = 1'000;
inline constexpr std::chrono::years kRemovalCooldown{100};
inline constexpr std::chrono::years kActiveWithin{100};
// How far the time of an edge or a touch may be ahead of the server's clock.
inline constexpr std::chrono::days kTimeAhead{1};

inline constexpr uint32_t kDefaultSuggestions = 10;
inline constexpr uint32_t kSuggestions = 1'000;
inline constexpr uint32_t kNamedMutuals = 100;
inline constexpr uint32_t kNamedGroups = 100;
inline constexpr uint32_t kDefaultPageSize = 100;
inline constexpr uint32_t kPageSize = 10'000;

inline constexpr size_t kFeeds = 1'000;
inline constexpr size_t kFeedNameBytes = 256;
inline constexpr size_t kFeedPositionBytes = 1'024;

inline constexpr size_t kRequestBytes = 16 << 20;
// Each takes some fifty bytes once parsed, however few it takes on the wire.
inline constexpr size_t kRequestValues = 1'000'000;
// What gRPC clients accept unless they are told otherwise.
inline constexpr size_t kReplyBytes = 4 << 20;

inline constexpr std::chrono::seconds kRevisionWait{5};
inline constexpr size_t kRevisionWaiters = 1'000;
inline constexpr size_t kQueuedWrites = 10'000;
// Of the unary messages that are large enough to count; for requests, once parsed too.
inline constexpr size_t kRequestBytesInFlight = 128 << 20;
inline constexpr size_t kReplyBytesInFlight = 64 << 20;
inline constexpr size_t kQueuedWriteBytes = 64 << 20;
// Of requests that have yet to arrive in full, or to be parsed.
inline constexpr size_t kUnreadRequestBytes = 64 << 20;
// For health and reflection, which need no token.
inline constexpr size_t kAnonymousRequestBytes = 4 << 10;
inline constexpr size_t kAnonymousCallsPerConnection = 2;
// Beyond those, for all connections together.
inline constexpr size_t kExtraAnonymousCalls = 2'048;
inline constexpr size_t kStreamsPerMethod = 16;
// Those that no connection to the API may take.
inline constexpr size_t kReservedDescriptors = 128;
inline constexpr size_t kMetricsConnections = 64;
inline constexpr std::chrono::milliseconds kHandshakeWait{10'000};
inline constexpr size_t kCallsPerConnection = 1'024;
inline constexpr size_t kTokenBytes = 1'024;

inline constexpr size_t kHttpHeaderBytes = 16 << 10;
// For a request to arrive, plus a second for each kHttpBodyBytesPerSecond of it that does.
inline constexpr std::chrono::seconds kHttpRequestWait{10};
inline constexpr size_t kHttpBodyBytesPerSecond = 256 << 10;
// Longer than most proxies keep an idle connection, since it is safer for the client to close it.
inline constexpr std::chrono::seconds kHttpIdleWait{120};
inline constexpr size_t kJsonDepth = 32;

}  // namespace mutuals::limits
