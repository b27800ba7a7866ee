#include "tests/server/store/postgres_server.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "server/store/postgres/connection.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

// Runs `script` in `directory`, and waits until `settings` lead to a server. There, `run` starts a
// program as a user other than root, and ends it even if the tests crash.
class Process {
 public:
  Process(const std::string& directory, const std::string& script,
          const postgres::Settings& settings) {
    const std::string command =
        fmt::format("cd '{}' && exec >>log 2>&1 && run='{}/unprivileged.sh' && {}", directory,
                    TESTS_DIR, script);
    const char* arguments[] = {"sh", "-c", command.c_str(), nullptr};
    if (posix_spawnp(&id_, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ)) {
      throw std::runtime_error("cannot run sh");
    }
    while (!postgres::Connection(settings).Open().ok()) {
      if (waitpid(id_, nullptr, WNOHANG) != 0) {
        throw std::runtime_error("a server did not start: " + ReadFile(directory + "/log"));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  Process(const Process&) = delete;

  ~Process() {
    kill(id_, SIGQUIT);
    waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_ = 0;
};

std::string Directory() {
  static const TemporaryDirectory directory;
  return directory.path();
}

postgres::Settings SettingsFor(int port, std::string_view database = "postgres") {
  return {.url = fmt::format("host={} port={} user=test dbname={}", Directory(), port, database),
          .trim_lag = {}};
}

postgres::Settings StartPostgres() {
  static const Process server(Directory(), R"sh(
      bin=${MUTUALS_TEST_POSTGRES:-$(pg_config --bindir)} &&
      "$run" "$bin/initdb" -D data -U test -A trust --no-sync --no-locale &&
      exec "$run" "$bin/postgres" -D data -F -h '' -k "$PWD" -p 5432)sh",
                              SettingsFor(5432));
  return SettingsFor(5432);
}

}  // namespace

postgres::Settings NewPostgresSchema() {
  static int schemas = 0;
  postgres::Settings settings = StartPostgres();
  Query(settings, fmt::format("CREATE SCHEMA graph{}", ++schemas));
  settings.url += fmt::format(" options=-csearch_path=graph{}", schemas);
  return settings;
}

postgres::Settings NewPooledDatabase() {
  static int databases = 0;
  const std::string name = fmt::format("graph{}", ++databases);
  Query(StartPostgres(), "CREATE DATABASE " + name);
  static const Process pooler(Directory(), R"sh(
      sed "s|DIRECTORY|$PWD|" "$(dirname "$run")/pgbouncer.ini" >pgbouncer.ini &&
      exec "$run" /usr/sbin/pgbouncer pgbouncer.ini)sh",
                              SettingsFor(6432));
  return SettingsFor(6432, name);
}

uint64_t Query(const postgres::Settings& settings, const std::string& sql) {
  const postgres::Settings patient{.url = settings.url};
  postgres::Connection connection(patient);
  EXPECT_OK(connection.Open());
  uint64_t value = 0;
  EXPECT_OK(connection.Run({{sql.c_str(), {}, postgres::Into(value)}}));
  return value;
}

}  // namespace mutuals::store
