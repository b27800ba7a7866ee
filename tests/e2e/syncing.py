"""An application's database, `mutuals sync` running on it, and a model of what they should give."""
import functools
import json
import re
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, closing

import psycopg2
import pytest

from harness import (BINARY, PATIENCE, Server, environment, eventually, free_address, run,
                     wait_until)
from postgres import NEWEST, running, url_of

LOGICAL = {"wal_level": "logical"}
on_each_version = pytest.mark.parametrize("version", ["debian", "newest"])

# A surrogate key, a composite key, no key, a partitioned table, and a column named `source`.
SCHEMA = """
CREATE TABLE users (id bigint PRIMARY KEY, deactivated boolean DEFAULT false,
  deleted boolean DEFAULT false, discoverable boolean DEFAULT true,
  hide_friends boolean DEFAULT false, age text, seen timestamptz);
CREATE TABLE friendships (id bigserial PRIMARY KEY, requester bigint, addressee bigint,
  status text DEFAULT 'accepted', accepted_at timestamptz);
CREATE TABLE blocks (id bigserial, blocker integer, blocked integer, source text,
  PRIMARY KEY (id)) PARTITION BY RANGE (id);
CREATE TABLE blocks_0 PARTITION OF blocks FOR VALUES FROM (0) TO (1000000);
CREATE TABLE dismissals (viewer bigint, candidate bigint, PRIMARY KEY (viewer, candidate));
CREATE TABLE memberships (member bigint, school text);
"""
NODES = """
[nodes]
table = "users"
id = "id"
where = "NOT deactivated"
erased = "deleted"
suggestible = "discoverable"
usable_as_mutual = "NOT hide_friends"
active = "seen"
labels = { age = "age" }
"""
EDGES = """
[[edges]]
table = "friendships"
source = "requester"
target = "addressee"
where = "status = 'accepted'"
time = "accepted_at"
"""
PENDING = """
[[pending]]
table = "friendships"
source = "requester"
target = "addressee"
where = "status = 'pending'"
"""
BLOCKS = """
[[blocks]]
table = "blocks"
source = "blocker"
target = "blocked"
"""
DISMISSALS = """
[[dismissals]]
table = "dismissals"
source = "viewer"
target = "candidate"
"""
GROUPS = """
[[groups]]
table = "memberships"
node = "member"
group = "school"
prefix = "school:"
"""
EVERYTHING = NODES + EDGES + PENDING + BLOCKS + DISMISSALS + GROUPS
RELATIONS = ["edge", "block", "pending", "dismissal", "membership"]
DEFAULT_NODE = (False, True, True, {})


def section(kind, table, source="a", target="b", **more):
    keys = dict(table=table, source=source, target=target) | more
    lines = [f"[[{kind}]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    return "\n".join(lines) + "\n"


def pairs_of(server, relation="edge"):
    return {(pair.source, pair.target)
            for part in server.Export(relation=f"RELATION_{relation.upper()}")
            for pair in part.pairs}


def graph_of(server):
    """All that EVERYTHING manages, but for activity, which can only rise."""
    nodes = {state.node: (state.withdrawn, state.suggestible, state.usable_as_mutual,
                          dict(state.labels))
             for part in server.ListNodes(with_state=True) for state in part.states}
    return {"nodes": {node: state for node, state in nodes.items() if state != DEFAULT_NODE},
            **{relation: pairs_of(server, relation) for relation in RELATIONS}}


def graph_for(application, follows=False):
    """What graph_of should give, worked out from the rows of SCHEMA."""
    nodes, present = {}, set()
    for node, deactivated, deleted, discoverable, hide_friends, age in application.sql(
            "SELECT id::text, deactivated, deleted, discoverable, hide_friends, age FROM users"):
        if not deleted:
            here = deactivated is False
            present |= {node} if here else set()
            nodes[node] = (not here, here and discoverable is True, here and hide_friends is False,
                           {"age": age} if age else {})
    graph = defaultdict(set)
    for source, target, status in application.sql(
            "SELECT requester::text, addressee::text, status FROM friendships"):
        if source != target and {source, target} <= present:
            if status == "accepted":
                graph["edge"].add((source, target) if follows else tuple(sorted((source, target))))
            elif status in ("pending", None):
                graph["pending"].add((source, target))
    for relation, query in [("block", "SELECT blocker::text, blocked::text FROM blocks"),
                            ("dismissal", "SELECT viewer::text, candidate::text FROM dismissals")]:
        graph[relation] = {(source, target) for source, target in application.sql(query)
                           if source != target and {source, target} <= nodes.keys()}
    graph["membership"] = {(node, f"school:{school}") for node, school in application.sql(
        "SELECT member::text, school FROM memberships") if node in present and school}
    return {"nodes": {node: state for node, state in nodes.items() if state != DEFAULT_NODE},
            **{relation: graph[relation] for relation in RELATIONS}}


class Follower:
    """One `mutuals sync` process."""

    def __init__(self, application, server, flags):
        self.command = [BINARY, "sync", application.config, "--server", server.address, "--json",
                        *flags]
        self.server, self.name = server, application.name
        self.out = application.directory / f"sync-{len(application.followers)}.out"
        self.err = self.out.with_suffix(".err")
        self.start()

    def start(self):
        self.metrics_address = free_address()
        with self.out.open("w") as out, self.err.open("a") as err:
            self.process = subprocess.Popen(
                [*self.command, "--metrics-listen", self.metrics_address],
                stdout=out, stderr=err, env=environment())

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def log(self):
        return self.err.read_text()

    def summaries(self):
        assert self.process.poll() is None, self.log()
        return [json.loads(line) for line in re.findall(".*\n", self.out.read_text())]

    def await_reconcile(self, count=1):
        wait_until(lambda: len(self.summaries()) >= count)
        return self.summaries()[count - 1]

    def await_log(self, text):
        wait_until(lambda: text in self.log() or self.process.poll() is not None)
        assert text in self.log()

    def catch_up(self):
        """Waits until the feed says that it has all that has been committed so far."""
        now = time.time_ns()

        def is_current():
            assert self.process.poll() is None, self.log()
            as_of = eventually(self.server.GetStats).feed_as_of
            return self.name in as_of and as_of[self.name].ToNanoseconds() > now

        wait_until(is_current)

    metrics_text = Server.metrics_text
    metric = Server.metric


class Application:
    """A database of its own in `database`, which sync reads as a role with no rights yet."""

    count = 0

    def __init__(self, database, directory, encoding="UTF8"):
        Application.count += 1
        self.name = f"app{Application.count}"
        self.database, self.directory, self.followers = database, directory, []
        self.config = directory / "sync.toml"
        database.sql(f"CREATE DATABASE {self.name} TEMPLATE template0 ENCODING {encoding}")
        database.sql(f"CREATE ROLE {self.name} LOGIN")
        self.url = self.url_for(database)

    def url_for(self, *databases, user=None):
        return url_of(*databases).replace("test@/postgres", f"{user or self.name}@/{self.name}")

    def connect(self):
        """A connection as the administrator, on which each statement commits."""
        connection = psycopg2.connect(self.url_for(self.database, user="test"))
        connection.autocommit = True
        return closing(connection)

    def sql(self, statement, *values):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def configure(self, sections):
        self.config.write_text(f'database = "{self.url}"\nname = "{self.name}"\n{sections}')

    def create(self, schema=SCHEMA, sections=EVERYTHING):
        """Makes the tables and the config, and lets the role read."""
        self.sql(f"{schema}; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {self.name}")
        self.configure(sections)
        return self

    def run_script(self, flag):
        done = run("sync", self.config, flag)
        assert done.returncode == 0, done.stderr
        self.database.load(done.stdout, self.url_for(self.database, user="test"))
        return done.stdout

    def once(self, server, *flags):
        """The summary of a reconcile that must succeed."""
        return json.loads(server.output("sync", self.config, "--once", "--json", *flags))

    def launch(self, server, *flags):
        self.followers.append(Follower(self, server, flags))
        return self.followers[-1]

    def follow(self, server, *flags):
        """Sets the database up, starts sync, and waits for its first reconcile."""
        self.run_script("--print-setup")
        follower = self.launch(server, *flags)
        follower.await_reconcile()
        return follower

    def close(self):
        for follower in self.followers:
            follower.stop()
            print(follower.log())  # pytest shows this if the test failed.


def _tools_of(version):
    if version == "newest" and not NEWEST.exists():
        pytest.skip("the newest PostgreSQL is not installed")
    return NEWEST if version == "newest" else None


@pytest.fixture(scope="module")
def shared_databases():
    """Gives a PostgreSQL by its version, for the tests that leave its settings alone."""
    with ExitStack() as databases:
        yield functools.cache(lambda version: databases.enter_context(
            running(tools=_tools_of(version), settings=LOGICAL)))


@pytest.fixture
def version():
    """A test that parametrises this runs on each."""
    return "debian"


@pytest.fixture
def app(request, shared_databases, version, tmp_path):
    """Its parameter, if it is given one, is the database's encoding."""
    encoding = getattr(request, "param", "UTF8")
    with closing(Application(shared_databases(version), tmp_path, encoding)) as application:
        yield application


@pytest.fixture
def lone_app(postgres, version, tmp_path):
    """Like `app`, on a PostgreSQL that the test may stop or set as it likes."""
    database = postgres(tools=_tools_of(version), settings=LOGICAL)
    with closing(Application(database, tmp_path)) as application:
        yield application
