-- Queues every friendship and block on which the tables and Mutuals disagree. The mirror then mends
-- them.
CREATE TEMPORARY TABLE held_edges (source bigint, target bigint);
CREATE TEMPORARY TABLE held_blocks (LIKE held_edges);
\copy held_edges FROM PROGRAM 'mutuals export' (FORMAT csv, HEADER)
\copy held_blocks FROM PROGRAM 'mutuals export --blocks' (FORMAT csv, HEADER)

WITH
  wanted (relation, source, target) AS (
    SELECT 'friendships', least(user_id, friend_id), greatest(user_id, friend_id) FROM friendships
    UNION ALL SELECT 'blocks', blocker_id, blocked_id FROM blocks),
  held AS (
    SELECT 'friendships', least(source, target), greatest(source, target) FROM held_edges
    UNION ALL SELECT 'blocks', source, target FROM held_blocks)
INSERT INTO outbox (relation, source, target)
SELECT * FROM ((TABLE wanted EXCEPT TABLE held) UNION ALL (TABLE held EXCEPT TABLE wanted)) AS drift
WHERE source <> target;
