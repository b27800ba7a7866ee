"""Real PostgreSQL servers, each reachable only through a socket in a temporary directory."""
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT, environment, wait_until

LAUNCHER = [ROOT / "tests/unprivileged.sh"]
NEWEST = ROOT / ".tools/postgres/bin"


def url_of(*databases):
    hosts = ",".join(str(database.directory) for database in databases)
    return f"postgresql://test@/postgres?host={hosts}&port=5432"


class Database:
    """A new server, or a standby of `primary`. It is Debian's unless `tools` names another."""

    def __init__(self, primary=None, durable=False, tools=None, settings=None):
        self.durable = durable
        # pytest's own directories have too long a path for a socket.
        self.directory = Path(tempfile.mkdtemp(prefix="mutuals-postgres-"))
        self.url, self.process = url_of(self), None
        self.tools = tools or Path(
            subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        if primary:
            self._run("pg_basebackup", "-D", "data", "-d", primary.url, "--no-sync",
                      "--checkpoint=fast", "--write-recovery-conf")
        else:
            self._run("initdb", "-D", "data", "-U", "test", "-A", "trust", "--no-sync",
                      "--no-locale")
        with (self.directory / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (settings or {}).items())

    def _run(self, tool, *words, check=True, **options):
        done = subprocess.run([*LAUNCHER, self.tools / tool, *words], cwd=self.directory, text=True,
                              capture_output=True, env=environment(), timeout=PATIENCE, **options)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self):
        # Only a power cut or a benchmark would miss the syncs.
        self.process = subprocess.Popen(
            [*LAUNCHER, self.tools / "postgres", "-D", "data", f"--fsync={self.durable}", "-h", "",
             "-k", self.directory, "-p", "5432", "--log_min_messages=panic"], cwd=self.directory)
        wait_until(lambda: self.process.poll() is not None
                   or self._run("pg_isready", "-d", self.url, check=False).returncode == 0)
        assert self.process.poll() is None
        return self

    def crash(self):
        """Stops the server at once, so that it has to recover."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(PATIENCE)

    def sql(self, statement, url=None):
        return self._run("psql", "-XAt", "-d", url or self.url, "-c", statement).stdout.strip()

    @contextmanager
    def pooled(self):
        """Gives the URL of a PgBouncer that has all its clients take turns on one session."""
        (self.directory / "pgbouncer.ini").write_text(
            (ROOT / "tests/pgbouncer.ini").read_text().replace("DIRECTORY", str(self.directory)))
        url = self.url.replace("5432", "6432")
        with subprocess.Popen([*LAUNCHER, "/usr/sbin/pgbouncer", "--quiet", "pgbouncer.ini"],
                              cwd=self.directory) as pooler:
            try:
                wait_until(lambda: self._run("pg_isready", "-d", url, check=False).returncode == 0)
                yield url
            finally:
                pooler.kill()

    def dump(self, *flags, url=None):
        """The database as a script of SQL, less the lines that an older psql would not know."""
        script = self._run("pg_dump", "--no-owner", *flags, "-d", url or self.url).stdout
        return "".join(line for line in script.splitlines(keepends=True)
                       if not line.startswith(("--", "\n", "\\restrict", "\\unrestrict")))

    def empty_tables(self):
        self.sql(";".join(f"DELETE FROM mutuals_{table}"
                          for table in ("format", "tip", "log", "snapshot", "chunks")))

    def load(self, script, url=None):
        self._run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", url or self.url, input=script)

    def wait_for_standbys(self, wanted):
        """Says whether commits are to wait for a standby."""
        self.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{'*' if wanted else ''}'")
        self.sql("SELECT pg_reload_conf()")
        if wanted:
            wait_until(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync")

    def await_replay_on(self, standby):
        position = self.sql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t")

    def promote(self):
        assert self.sql("SELECT pg_promote()") == "t"


@contextmanager
def running(primary=None, **options):
    database = Database(primary, **options)
    try:
        yield database.start()
    finally:
        database.crash()
        shutil.rmtree(database.directory)


@pytest.fixture
def postgres():
    """postgres(primary=None, **options) starts a Database for this test."""
    with ExitStack() as databases:
        yield lambda primary=None, **options: databases.enter_context(running(primary, **options))


@pytest.fixture
def database(postgres):
    return postgres()
