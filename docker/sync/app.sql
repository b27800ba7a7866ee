-- A small application for Compose's `sync` profile, already set up for `mutuals sync`.
CREATE TABLE users (name text PRIMARY KEY, discoverable boolean NOT NULL DEFAULT true);
CREATE TABLE friendships (
  requester text REFERENCES users ON DELETE CASCADE,
  addressee text REFERENCES users ON DELETE CASCADE,
  accepted_at timestamptz,
  PRIMARY KEY (requester, addressee));
CREATE TABLE blocks (
  blocker text REFERENCES users ON DELETE CASCADE,
  blocked text REFERENCES users ON DELETE CASCADE,
  PRIMARY KEY (blocker, blocked));
CREATE INDEX ON friendships (addressee);
CREATE INDEX ON blocks (blocked);

INSERT INTO users SELECT 'user-' || n FROM generate_series(1, 100) AS n;
INSERT INTO friendships
  SELECT 'user-' || n, 'user-' || (n + step - 1) % 100 + 1, now()
  FROM generate_series(1, 100) AS n, unnest(ARRAY[1, 2, 5]) AS step;

CREATE ROLE mutuals_sync LOGIN REPLICATION;
GRANT SELECT ON users, friendships, blocks TO mutuals_sync;
CREATE PUBLICATION app FOR TABLE users, friendships, blocks;
