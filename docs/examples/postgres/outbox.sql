-- Records which pairs change in friendships (user_id, friend_id) and blocks (blocker_id,
-- blocked_id). A row says only that a pair changed, and the mirror looks up how it stands now, so
-- rows may be repeated or read out of order without harm.
BEGIN;

CREATE TABLE outbox (
  transaction_id xid8 DEFAULT pg_current_xact_id(),
  id bigint GENERATED ALWAYS AS IDENTITY,
  relation text NOT NULL,
  source bigint NOT NULL,
  target bigint NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (transaction_id, id)
);

-- Its arguments name the two id columns.
CREATE FUNCTION record_pair() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox (relation, source, target)
  SELECT DISTINCT TG_TABLE_NAME, (pair ->> TG_ARGV[0])::bigint, (pair ->> TG_ARGV[1])::bigint
  FROM unnest(ARRAY[to_jsonb(OLD), to_jsonb(NEW)]) AS pair
  WHERE pair ->> TG_ARGV[0] <> pair ->> TG_ARGV[1];
  RETURN NULL;
END $$;

CREATE TRIGGER mirror AFTER INSERT OR UPDATE OR DELETE ON friendships
  FOR EACH ROW EXECUTE FUNCTION record_pair('user_id', 'friend_id');
CREATE TRIGGER mirror AFTER INSERT OR UPDATE OR DELETE ON blocks
  FOR EACH ROW EXECUTE FUNCTION record_pair('blocker_id', 'blocked_id');

COMMIT;
