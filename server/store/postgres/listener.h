// Tells a replica when another has appended, through LISTEN and NOTIFY.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "server/store/postgres/connection.h"

namespace mutuals::store::postgres {

// Notifies the listeners when its transaction commits.
Statement Announce(uint64_t replica);

// Starts a thread, with a connection that it keeps reopening, which calls `wake` when anyone but
// `replica` announces, and whenever it may have missed that. Behind a pooler it calls nothing.
// `settings` must outlive the thread.
std::jthread Listen(const Settings& settings, uint64_t replica, std::function<void()> wake);

}  // namespace mutuals::store::postgres
