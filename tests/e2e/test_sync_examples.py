"""The configs in the docs, and the one that Compose runs."""
import re

import pytest

from harness import ROOT, wait_until
from syncing import on_each_version, pairs_of

GUIDE = (ROOT / "docs/integrating.md").read_text()
SCHEMAS, CONFIGS = (re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL)
                    for language in ("sql", "toml"))
# In each, 1 is two hops from 3, 4, 5 and 6, of whom only 3 may be suggested.
ONE_ROW = """
INSERT INTO users SELECT n, n <> 6 FROM generate_series(1, 6) AS n;
INSERT INTO friendships (requester_id, addressee_id, status) VALUES (1, 2, 'accepted'),
  (2, 3, 'accepted'), (2, 4, 'accepted'), (2, 5, 'accepted'), (2, 6, 'accepted'), (4, 1, 'pending'),
  (5, 1, 'blocked')"""
TWO_ROWS = """
CREATE FUNCTION id(n int) RETURNS uuid RETURN lpad(n::text, 32, '0')::uuid;
INSERT INTO friends SELECT id(2), id(n) FROM unnest('{1, 3, 4, 5, 6}'::int[]) AS n;
INSERT INTO friends SELECT friend_id, user_id FROM friends;
INSERT INTO blocks SELECT id(n), id(1) FROM generate_series(4, 6) AS n"""
MASTODON = """
INSERT INTO accounts SELECT generate_series(1, 6), true;
INSERT INTO follows (account_id, target_account_id) VALUES (1, 2), (2, 3), (2, 4), (2, 5), (2, 6);
INSERT INTO follow_requests VALUES (1, 1, 4); INSERT INTO blocks VALUES (1, 5, 1);
INSERT INTO mutes VALUES (1, 1, 6)"""


def without_connection(config):
    return re.sub(r"^(database|name) = .*\n", "", config, flags=re.MULTILINE)


@pytest.mark.parametrize("index, rows, flags, spelling", [
    (0, ONE_ROW, [], "{}"),
    (1, TWO_ROWS, [], "00000000-0000-0000-0000-00000000000{}"),
    (2, MASTODON, ["--follows"], "{}")], ids=["one_row", "two_rows", "mastodon"])
def test_each_config_of_the_guide(app, serve, index, rows, flags, spelling):
    server = serve("--in-memory", *flags)
    app.sql(SCHEMAS[index])
    app.configure(without_connection(CONFIGS[index]))
    follower = app.follow(server)
    app.sql(rows)
    follower.catch_up()
    assert server.suggested(spelling.format(1)) == [spelling.format(3)]


def test_the_config_of_the_reference(app, server):
    config, = re.findall(r"^```toml\n(.*?)^```$", (ROOT / "docs/sync.md").read_text(),
                         re.MULTILINE | re.DOTALL)
    app.create("""
        CREATE TABLE users (id int, birthday date, discoverable bool, suspended bool,
          hide_friends bool, deactivated_at date, deleted_at date, last_seen_at date);
        CREATE TABLE friendships (requester_id int, addressee_id int, status text,
          accepted_at date);
        CREATE TABLE memberships (user_id int, school_id int);
        INSERT INTO users SELECT n, now() - n * interval '6 years 1 day', true, false
          FROM generate_series(1, 3) AS n;
        INSERT INTO memberships SELECT generate_series(1, 3), 7""",
               without_connection(config)).once(server)
    assert server.suggested("1") == ["2"]


@on_each_version
def test_the_application_of_the_compose_profile(app, server):
    script = (ROOT / "docker/sync/app.sql").read_text()
    app.sql(script.replace("PUBLICATION app", f"PUBLICATION {app.name}"))
    app.url = app.url_for(app.database, user="mutuals_sync")
    app.configure(without_connection((ROOT / "docker/sync/app.toml").read_text()))
    assert app.launch(server).await_reconcile()["edges"]["added"] == 300
    app.sql("INSERT INTO blocks VALUES ('user-1', 'user-4')")
    wait_until(lambda: pairs_of(server, "block"))
    assert "user-4" not in server.suggested("user-1") != []
