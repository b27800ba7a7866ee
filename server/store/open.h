// Opens the store that a command's flags name.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "server/store/store.h"

namespace mutuals::store {

// Creates the directory if need be, and holds it against other processes until destroyed.
absl::StatusOr<std::unique_ptr<Store>> OpenSqlite(const std::filesystem::path& directory);

// Takes whatever libpq takes, multi-host URLs included. Fails only if `url` is malformed: the store
// connects, and creates its schema, when it is first used.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgres(const std::string& url);

}  // namespace mutuals::store
