-- The row ids of some sessions' messages, as JSON arrays.
SELECT session_id, json_group_array(rowid) FROM messages
WHERE session_id IN (SELECT value FROM json_each(:sessions))
GROUP BY session_id;
