"""Keeps Mutuals in step with the outbox of outbox.sql. Its only state is its feed's position."""
import logging
import os
import time

import grpc
import psycopg2
from mutuals.v1 import mutuals_pb2 as pb
from mutuals.v1.mutuals_pb2_grpc import MutualsServiceStub
from suggest import DEADLINE_SECONDS, connect

FEED = "outbox"
IDLE_SECONDS = 0.1
RETRY_SECONDS = 1
TRANSIENT = {grpc.StatusCode.ABORTED, grpc.StatusCode.DEADLINE_EXCEEDED,
             grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.UNAVAILABLE}
KINDS = {("friendships", True): "add_edge", ("friendships", False): "remove_edge",
         ("blocks", True): "block", ("blocks", False): "unblock"}

# Ids commit out of order, so reading by id alone would skip rows. No transaction below the
# snapshot's xmin is still open, so no row can appear there later.
NEXT_ROWS = """
    SELECT transaction_id || ':' || id, relation, source, target, CASE relation
      WHEN 'blocks' THEN EXISTS (
        SELECT FROM blocks WHERE (blocker_id, blocked_id) = (source, target))
      ELSE EXISTS (
        SELECT FROM friendships WHERE (user_id, friend_id) IN ((source, target), (target, source)))
      END
    FROM outbox
    WHERE (transaction_id, id) > (%s, %s)
      AND transaction_id < pg_snapshot_xmin(pg_current_snapshot())
    ORDER BY transaction_id, id LIMIT 10000"""


def send_batch(database: psycopg2.extensions.connection, mutuals: MutualsServiceStub) -> bool:
    """Sends the rows that follow the stored position, and returns whether there were any."""
    call = {"timeout": DEADLINE_SECONDS,
            "metadata": [("authorization", "Bearer " + os.environ.get("MUTUALS_TOKEN", ""))]}
    position = mutuals.GetStats(pb.GetStatsRequest(), **call).feed_positions.get(FEED, "")
    transaction, row = (position or "0:0").split(":")
    with database, database.cursor() as cursor:
        cursor.execute("SELECT %s >= pg_snapshot_xmax(pg_current_snapshot())", [transaction])
        if cursor.fetchone()[0]:
            raise SystemExit("the feed is ahead of this database, which must have been restored; "
                             "see 'Mend drift' in the guide")
        cursor.execute(NEXT_ROWS, [transaction, row])
        rows = cursor.fetchall()
    if not rows:
        return False
    changes = [{KINDS[relation, present]: pb.Edge(source=str(source), target=str(target))}
               for _, relation, source, target, present in rows]
    feed = pb.Feed(name=FEED, expected_position=position, new_position=rows[-1][0])
    mutuals.Write(pb.WriteRequest(changes=changes, feed=feed), **call)
    return True


def main() -> None:
    database = psycopg2.connect("")  # Reads PGHOST, PGDATABASE and the rest.
    mutuals = MutualsServiceStub(connect())
    while True:
        try:
            if not send_batch(database, mutuals):
                time.sleep(IDLE_SECONDS)
        except grpc.RpcError as error:
            if error.code() not in TRANSIENT:
                raise
            logging.warning("will try again: %s", error.details())
            time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    main()
