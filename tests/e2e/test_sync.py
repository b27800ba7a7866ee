"""What `mutuals sync` makes of an application's tables, once and while following."""
import json
import os
import re
import signal
import uuid

import pytest

from harness import edge, wait_until
from syncing import (BLOCKS, EDGES, EVERYTHING, NODES, graph_for, graph_of, on_each_version,
                     pairs_of, section)

ROWS = """
INSERT INTO users (id) SELECT generate_series(1, 9);
UPDATE users SET age = 'minor', seen = '2020-01-02 03:04:05.6Z' WHERE id = 1;
UPDATE users SET discoverable = NULL WHERE id = 2;
UPDATE users SET hide_friends = true WHERE id = 3;
UPDATE users SET deactivated = true WHERE id = 8;
UPDATE users SET deleted = true WHERE id = 9;
INSERT INTO friendships (requester, addressee, status) VALUES
  (1, 2, 'accepted'), (2, 1, 'accepted'),
  (3, 2, 'accepted'), (1, 4, 'pending'), (1, 5, NULL), (1, 6, 'declined'), (1, 8, 'accepted'),
  (1, 9, 'accepted'), (1, 10, 'accepted'), (8, 4, 'pending');
INSERT INTO blocks (blocker, blocked, source) VALUES (1, 7, 'app'), (8, 1, 'web'), (9, 1, NULL);
INSERT INTO dismissals VALUES (2, 8), (2, 9);
INSERT INTO memberships VALUES (1, 'a'), (4, 'a'), (8, 'a'), (9, 'a');
"""
GRAPH = {
    "nodes": {"1": (False, True, True, {"age": "minor"}), "2": (False, False, True, {}),
              "3": (False, True, False, {}), "8": (True, False, False, {})},
    "edge": {("1", "2"), ("2", "3")},
    "pending": {("1", "4"), ("1", "5")},
    "block": {("1", "7"), ("8", "1")},
    "dismissal": {("2", "8")},
    "membership": {("1", "school:a"), ("4", "school:a")},
}
POLICY = '[policy]\nmust_match = ["age"]\nremoval_cooldown = "30d"\n'
NO_DRIFT = dict(added=0, changed=0, removed=0, withheld=0)


@pytest.fixture(params=["once", "stream"])
def mirror(request, app, server):
    """mirror(statements) runs them, and has their effect reach the server by each path in turn."""
    followers = []

    def mirror(statements):
        if request.param == "stream" and not followers:
            followers.append(app.follow(server))
        app.sql(statements)
        if not followers:
            return app.once(server)
        followers[0].catch_up()
        assert len(followers[0].summaries()) == 1, "the stream left it to a reconcile"

    return mirror


def many_friendships(app, count):
    app.sql("INSERT INTO friendships (requester, addressee) SELECT n, n + 1 "
            "FROM generate_series(1, %s) AS n", count)


@on_each_version
def test_every_kind_of_data_is_mirrored(app, server, mirror):
    app.create(sections=POLICY + EVERYTHING)
    mirror(ROWS)
    assert graph_of(server) == graph_for(app) == GRAPH
    assert server.GetNode(node="1").last_active.ToJsonString() == "2020-01-02T03:04:05Z"
    policy = server.GetStats().policy
    assert (policy.must_match, policy.removal_cooldown.seconds) == (["age"], 30 * 86400)


def test_a_withdrawn_or_erased_user_gets_everything_back(app, server, mirror):
    app.create()
    mirror(ROWS)
    for column in ["deactivated", "deactivated", "deleted", "deleted"]:
        mirror(f"UPDATE users SET {column} = NOT {column} WHERE id = 1")
        assert graph_of(server) == graph_for(app)
    assert graph_of(server) == GRAPH
    mirror("DELETE FROM users WHERE id = 1")
    assert not next(server.ListNodes(with_state=True, nodes=["1"])).states
    mirror("INSERT INTO users (id) VALUES (1), (10)")
    assert pairs_of(server) == {("1", "2"), ("2", "3"), ("1", "10")}


def test_what_the_config_leaves_out_is_left_to_other_callers(app, server, mirror):
    app.create(sections='[nodes]\ntable = "users"\nid = "id"\nwhere = "NOT deactivated"\n'
                        'labels = { age = "age" }\n' + EDGES)
    mirror(ROWS)
    server.SetPolicy(policy=dict(must_match=["city"]))
    server.Write(changes=[dict(block=edge(1, 3)),
                          dict(set_visibility=dict(node="1", suggestible=False)),
                          dict(set_labels=dict(node="1", labels=dict(age="old", city="Oslo")))])
    mirror("UPDATE users SET deactivated = true WHERE id = 1")
    mirror("UPDATE users SET deactivated = false WHERE id = 1")
    assert graph_of(server)["nodes"]["1"] == (False, False, True, dict(age="minor", city="Oslo"))
    assert pairs_of(server, "block") == {("1", "3")}
    assert server.GetStats().policy.must_match == ["city"]


def test_a_pair_lasts_while_any_row_of_any_table_says_so(app, server, mirror):
    app.create("CREATE TABLE old (a int, b int); CREATE TABLE new (a text, b text)",
               section("edges", "old") + section("edges", "new"))
    mirror("INSERT INTO old VALUES (1, 2), (2, 1), (7, 8);"
           "INSERT INTO new VALUES ('1', '2'), ('007', '8'), ('x', '99999999999999999999')")
    for removal in ["old WHERE a = 1", "new WHERE a IN ('1', 'x')"]:
        mirror(f"DELETE FROM {removal}")
        assert ("1", "2") in pairs_of(server)
    mirror("DELETE FROM old")
    assert pairs_of(server) == {("007", "8")}


def test_an_update_can_change_the_ids(app, server, mirror):
    app.create()
    mirror(ROWS)
    mirror("UPDATE friendships SET addressee = 7 WHERE requester = 3;"
           "UPDATE dismissals SET viewer = 5; UPDATE users SET id = 10 WHERE id = 4")
    assert graph_of(server) == graph_for(app) != GRAPH


def test_follows_keep_their_direction(app, serve):
    server = serve("--in-memory", "--follows")
    app.create().sql(ROWS)
    follower = app.follow(server)
    app.sql("DELETE FROM friendships WHERE requester = 1")
    follower.catch_up()
    assert pairs_of(server) == {("2", "1"), ("3", "2")} == graph_for(app, follows=True)["edge"]


@pytest.mark.parametrize("type, one, two", [
    ("uuid", str(uuid.UUID(int=1)), str(uuid.UUID(int=2**127))),
    ("bigint", "-9223372036854775808", "9223372036854775807"),
    ("numeric(20)", "18446744073709551615", "2"),
    ("char(26)", "a b", "c"),
    ("varchar(40)", "NULL", "o'\"\\{,} é"),
    ("shade", "dark", "light"),
    ("handle", "a", "b")])
def test_each_type_of_id_is_its_text(app, server, mirror, type, one, two):
    app.create(f"CREATE TYPE shade AS ENUM ('dark', 'light'); CREATE DOMAIN handle AS text;"
               f"CREATE TABLE users (id {type} PRIMARY KEY); CREATE TABLE pairs (a {type}, b text)",
               '[nodes]\ntable = "users"\nid = "id"\n' + section("blocks", "pairs"))
    first, second = (f"$id${text}$id$" for text in (one, two))
    mirror(f"INSERT INTO pairs VALUES ({first}, {second}), ({first}, 'nobody')")
    mirror(f"INSERT INTO users VALUES ({first}), ({second})")
    assert pairs_of(server, "block") == {(one, two)}
    mirror("DELETE FROM pairs")
    assert pairs_of(server, "block") == set()


def test_names_are_quoted_and_expressions_see_only_their_table(app, server, mirror):
    app.create('CREATE SCHEMA "My App"; CREATE TABLE "My App"."select ""x" '
               '(source int, "Target; --" int, id1 int, "time" int, present boolean);'
               'CREATE TABLE users (id int PRIMARY KEY, r int, present boolean)',
               '[nodes]\ntable = "users"\nid = "id"\nwhere = "users.r = 1 AND present -- why"\n'
               + section("edges", 'My App.select "x', "source", "Target; --",
                         where="id1 = time AND NOT present -- a comment"))
    app.sql(f'GRANT USAGE ON SCHEMA "My App" TO {app.name};'
            f'GRANT SELECT ON ALL TABLES IN SCHEMA "My App" TO {app.name}')
    mirror('INSERT INTO users SELECT generate_series(1, 3), 1, true;'
           'INSERT INTO "My App"."select ""x" VALUES (1, 2, 5, 5, false), (1, 3, 5, 6, false)')
    assert pairs_of(server) == {("1", "2")}


def test_a_pending_request_shows_nobody_to_a_stranger(app, server, mirror):
    app.create()
    mirror("INSERT INTO users (id) SELECT generate_series(1, 300);"
           "INSERT INTO friendships (requester, addressee) SELECT 1, generate_series(3, 206);"
           "INSERT INTO friendships (requester, addressee, status) VALUES (2, 1, 'pending')")
    assert server.suggested("2") == []
    mirror("UPDATE friendships SET status = 'accepted' WHERE requester = 2")
    assert len(server.suggested("2", limit=1000)) == 204
    assert pairs_of(server, "pending") == set()


def test_a_bad_time_or_label_is_left_out(app, server, mirror):
    app.create()
    mirror("INSERT INTO users (id, age) SELECT generate_series(1, 8), 'x'")
    mirror("""UPDATE users SET age = repeat('é', 129), seen = 'infinity' WHERE id = 1;
              UPDATE users SET age = NULL WHERE id = 2; UPDATE users SET age = '' WHERE id = 3;
              INSERT INTO friendships (requester, addressee, accepted_at) VALUES
                (1, 2, 'infinity'), (1, 3, '-infinity'), (1, 4, '1900-01-01'), (1, 5, now() + '2d'),
                (6, 7, '2021-01-01Z'), (7, 6, '2020-01-01Z'), (6, 7, NULL)""")
    stats = server.GetStats()
    assert (stats.edge_count, dict(stats.label_counts)) == (5, {"age": 5})
    assert stats.latest_edge_time.ToJsonString() == "2020-01-01T00:00:00Z"
    assert not server.GetNode(node="1").HasField("last_active")


@pytest.mark.parametrize("app", ["LATIN1"], indirect=True)
def test_ids_arrive_as_utf8_whatever_the_databases_encoding(app, server, mirror):
    app.create("CREATE TABLE pairs (a text, b text)", section("edges", "pairs"))
    mirror("INSERT INTO pairs VALUES ('a', 'é')")
    assert pairs_of(server) == {("a", "é")}


@pytest.mark.parametrize("app", ["SQL_ASCII"], indirect=True)
def test_rows_with_unusable_ids_are_counted_and_stop_nothing(app, server):
    app.create("CREATE TABLE pairs (a text, b text)", section("edges", "pairs"))
    bad = r"(NULL, 'a'), ('a', ''), ('a', 'a'), (repeat('x', 257), 'a'), (E'\xff', 'a')"
    app.sql(f"INSERT INTO pairs VALUES {bad}, ('a', 'b')")
    assert app.once(server)["skipped_rows"] == 5
    follower = app.follow(server)
    app.sql(f"INSERT INTO pairs VALUES {bad}, ('a', repeat('x', 256))")
    follower.catch_up()
    assert pairs_of(server) == {("a", "b"), ("a", "x" * 256)}
    assert follower.metric("mutuals_sync_skipped_rows_total") == 10
    assert re.search("rows of public.pairs skipped .*: 5", follower.log())
    follower.await_log("changed rows skipped")


def test_two_rows_for_one_user_fail_closed(app, server):
    app.create("CREATE VIEW people AS VALUES (1, true, 'adult'), (1, false, 'minor')",
               '[nodes]\ntable = "people"\nid = "column1"\nsuggestible = "column2"\n'
               'labels = { age = "column3" }\n').once(server)
    assert graph_of(server)["nodes"] == {"1": (False, False, True, {})}


def test_a_dry_run_reports_the_drift_and_a_second_run_finds_none(app, server):
    app.create(sections=POLICY + EVERYTHING).sql(ROWS)
    server.add("1-2 4-5 3-5")
    server.Write(changes=[dict(set_labels=dict(node="99", labels=dict(age="x")))])
    before = server.GetStats()
    planned = app.once(server, "--dry-run")
    assert server.GetStats() == before
    assert planned["edges"] == dict(before=3, added=1, changed=0, removed=2, withheld=0)
    assert planned["nodes"] == dict(before=6, added=1, changed=3, removed=1, withheld=0)
    assert planned["policy_changed"]
    assert app.once(server) == planned | {"dry_run": False}
    changes = server.metric("mutuals_changes_total")
    again = app.once(server)
    assert all(NO_DRIFT.items() <= again[kind].items()
               for kind in ["nodes", "edges", "blocks", "pending", "dismissals", "groups"])
    assert not again["policy_changed"] and server.metric("mutuals_changes_total") == changes
    assert server.output("sync", app.config, "--once").splitlines()[0].split() == [
        "kind", "before", "added", "changed", "removed", "withheld"]


def test_progress_shows_on_a_terminal_only(app, server):
    app.create().sql(ROWS)
    ours, theirs = os.openpty()
    server.output("sync", app.config, "--once", stderr=theirs)
    assert re.search(rb"Read \d+ rows? and sent", os.read(ours, 4096))
    assert server.cli("sync", app.config, "--once").stderr == ""


def test_only_the_applications_own_removals_start_a_cooldown(app, server):
    app.create(sections='[policy]\nremoval_cooldown = "1d"\n' + NODES + EDGES).sql(ROWS)
    server.add("4-5")
    follower = app.follow(server)
    app.sql("UPDATE users SET deactivated = true WHERE id = 1")
    app.sql("DELETE FROM friendships WHERE requester = 3")
    follower.catch_up()
    assert pairs_of(server) == set()
    assert pairs_of(server, "snooze") == {("2", "3"), ("3", "2")}


def test_a_reconcile_withholds_a_mass_removal_and_goes_on_with_the_rest(app, server):
    app.create(sections=EDGES + BLOCKS)
    many_friendships(app, 5000)
    app.once(server)
    app.sql("DELETE FROM friendships WHERE requester <= 1000")
    assert app.once(server)["edges"]["removed"] == 1000
    app.sql("DELETE FROM friendships WHERE requester <= 2001; INSERT INTO blocks VALUES (1, 1, 2);"
            "INSERT INTO friendships (requester, addressee) VALUES (0, 1)")
    done = server.cli("sync", app.config, "--once", "--json")
    assert done.returncode == 1 and "--allow-shrink" in done.stderr
    assert json.loads(done.stdout)["edges"]["withheld"] == 1001
    assert (server.GetStats().edge_count, server.GetStats().block_count) == (4001, 1)

    follower = app.follow(server)
    assert follower.metric("mutuals_sync_withheld_removals", kind="edges") == 1001
    # The follower steps aside for the single run, and then takes the feed back.
    assert app.once(server, "--allow-shrink")["edges"]["removed"] == 1001
    assert follower.await_reconcile(2)["edges"] == dict(before=3000, **NO_DRIFT)
    assert follower.metric("mutuals_sync_withheld_removals") == 0


def test_users_whose_erasure_is_withheld_keep_their_blocks(app, server):
    app.create().sql(ROWS + "INSERT INTO users (id, age) SELECT generate_series(11, 2000), 'x'")
    app.once(server)
    graph = graph_of(server)
    app.sql("DELETE FROM users")
    assert server.cli("sync", app.config, "--once").returncode == 1
    assert graph_of(server) == graph
    follower = app.follow(server)
    app.sql("UPDATE blocks SET source = 'again'")
    follower.catch_up()
    assert graph_of(server) == graph


def test_a_server_that_lost_everything_is_noticed_while_a_users_change_waits(app, server):
    server.fixed_address = server.address
    app.create().sql(ROWS)
    follower = app.follow(server)
    follower.process.send_signal(signal.SIGSTOP)
    server.restart(kill=True)
    app.sql("UPDATE users SET seen = now()")
    follower.process.send_signal(signal.SIGCONT)
    follower.catch_up()
    assert graph_of(server) == GRAPH


@pytest.mark.parametrize("follows", [False, True])
def test_a_large_first_load_is_counted_without_its_repeats(app, server, follows):
    app.create(sections=EDGES + BLOCKS).sql(
        "INSERT INTO friendships (requester, addressee) SELECT n, n # 1 "
        "FROM generate_series(0, 209999) AS n; INSERT INTO blocks VALUES (1, 1, 2)")
    summary = app.follow(server).summaries()[0] if follows else app.once(server)
    assert summary["edges"]["added"] == server.GetStats().edge_count == 105_000


@on_each_version
@pytest.mark.parametrize("removal", ["DELETE FROM friendships", "TRUNCATE friendships",
                                     "TRUNCATE users"])
def test_streamed_removals_are_not_withheld(app, server, removal):
    app.create().sql("INSERT INTO users (id) SELECT generate_series(1, 12001)")
    many_friendships(app, 12_000)
    follower = app.follow(server)
    assert server.GetStats().edge_count == 12_000
    app.sql(removal)
    follower.catch_up()
    assert graph_of(server) == graph_for(app) and server.GetStats().edge_count == 0


def test_a_full_server_still_gets_blocks_and_erasures(app, serve):
    server = serve()
    server.fixed_address = server.address
    app.create().sql(ROWS)
    follower = app.follow(server)
    roomy, server.flags = server.flags, [*server.flags, "--memory-limit", "1MiB"]
    server.restart()
    app.sql("INSERT INTO friendships (requester, addressee) VALUES (4, 5)")
    follower.await_log("holding back")
    app.sql("INSERT INTO friendships (requester, addressee) VALUES (5, 6);"
            "INSERT INTO blocks (blocker, blocked) VALUES (5, 7); DELETE FROM users WHERE id = 3")
    wait_until(lambda: ("5", "7") in pairs_of(server, "block"))
    assert pairs_of(server) == {("1", "2")}

    follower.stop()
    app.sql("INSERT INTO blocks (blocker, blocked) VALUES (6, 7); DELETE FROM users WHERE id = 2")
    follower.start()
    wait_until(lambda: ("6", "7") in pairs_of(server, "block"))
    assert pairs_of(server) == set()
    server.flags = roomy
    server.restart()
    follower.catch_up()
    assert graph_of(server) == graph_for(app)


def test_a_second_copy_stands_by_and_takes_over(app, server):
    leader = app.create().follow(server)
    standby = app.launch(server)
    standby.await_log("standing by")
    assert [each.metric("mutuals_sync_leading") for each in (leader, standby)] == [1, 0]
    assert leader.stop(signal.SIGTERM) == 0
    app.sql(ROWS)
    standby.catch_up()
    assert graph_of(server) == GRAPH and standby.metric("mutuals_sync_leading") == 1


def test_the_feeds_age_is_low_while_the_source_is_idle_and_grows_without_sync(app, server):
    follower = app.create().follow(server)
    for _ in range(2):
        follower.catch_up()
    follower.stop()
    as_of = server.GetStats().feed_as_of[app.name]
    age = server.metric("mutuals_feed_age_seconds", feed=app.name)
    wait_until(lambda: server.metric("mutuals_feed_age_seconds", feed=app.name) > age + 0.2)
    assert server.GetStats().feed_as_of[app.name].seconds - as_of.seconds <= 1


def test_sync_waits_for_a_server_and_a_database_that_are_not_up_yet(lone_app, server):
    lone_app.create().sql(ROWS)
    lone_app.run_script("--print-setup")
    server.fixed_address = server.address
    server.kill()
    lone_app.database.crash()
    follower = lone_app.launch(server)
    follower.await_log("cannot connect to PostgreSQL")
    lone_app.database.start()
    follower.await_log("cannot reach")
    server.start()
    follower.catch_up()
    assert graph_of(server) == GRAPH
