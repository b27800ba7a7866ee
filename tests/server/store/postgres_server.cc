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

class Server {
 public:
  Server() {
    const std::string directory = directory_.path();
    // PostgreSQL refuses to run as root. With --pdeathsig it ends even if the tests crash.
    const std::string launcher = fmt::format(
        "setpriv --pdeathsig QUIT {} {}",
        geteuid() == 0 ? "--reuid postgres --regid postgres --clear-groups" : "", POSTGRES_BIN_DIR);
    const std::string script = fmt::format(
        "cd '{0}' && {{ [ $(id -u) != 0 ] || chown postgres .; }} &&"
        "{1}/initdb -D data -U test -A trust --no-sync --no-locale >log 2>&1 &&"
        "exec {1}/postgres -D data -F -h '' -k '{0}' -p 5432 >log 2>&1",
        directory, launcher);
    const char* arguments[] = {"sh", "-c", script.c_str(), nullptr};
    if (posix_spawnp(&process_, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ)) {
      throw std::runtime_error("cannot run sh");
    }
    settings_.url = fmt::format("host={} port=5432 user=test dbname=postgres", directory);
    while (!postgres::Connection(settings_).Open().ok()) {
      if (waitpid(process_, nullptr, WNOHANG) != 0) {
        throw std::runtime_error("PostgreSQL did not start: " + ReadFile(directory + "/log"));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  ~Server() {
    kill(process_, SIGQUIT);
    waitpid(process_, nullptr, 0);
  }

  const postgres::Settings& settings() const { return settings_; }

 private:
  TemporaryDirectory directory_;
  postgres::Settings settings_{.trim_lag = {}};
  pid_t process_ = 0;
};

}  // namespace

postgres::Settings NewPostgresSchema() {
  static const Server server;
  static int schemas = 0;
  postgres::Settings settings = server.settings();
  Query(settings, fmt::format("CREATE SCHEMA graph{}", ++schemas));
  settings.url += fmt::format(" options=-csearch_path=graph{}", schemas);
  return settings;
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
