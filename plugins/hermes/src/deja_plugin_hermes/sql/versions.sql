-- For some sessions, numbers that change whenever their messages do. Only indexes are read.
SELECT
    session_id,
    total,
    newest,
    (SELECT count(*) FROM messages WHERE session_id = grouped.session_id AND active = 0) AS inactive
FROM (
    -- Where messages has no such column, the count above finds this one.
    SELECT session_id, count(*) AS total, max(id) AS newest, 1 AS active
    FROM messages
    WHERE session_id IN (SELECT value FROM json_each(:sessions))
    GROUP BY session_id
) AS grouped
ORDER BY newest;
