-- Queues every friendship on which the table and Mutuals disagree. The mirror then mends them.
CREATE TEMPORARY TABLE exported (source bigint, target bigint);
\copy exported FROM PROGRAM 'mutuals export' (FORMAT csv, HEADER)

WITH
  wanted AS (SELECT least(user_id, friend_id) AS source, greatest(user_id, friend_id) AS target
             FROM friendships WHERE user_id <> friend_id),
  held AS (SELECT least(source, target), greatest(source, target) FROM exported)
INSERT INTO outbox (relation, source, target)
SELECT 'friendships', source, target
FROM ((TABLE wanted EXCEPT TABLE held) UNION ALL (TABLE held EXCEPT TABLE wanted)) AS drift;
