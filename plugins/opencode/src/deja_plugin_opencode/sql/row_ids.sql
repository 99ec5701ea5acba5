-- Which rows some sessions have. In a real store an index answers this alone.
SELECT session_id, json_group_array(rowid) FROM {table}
WHERE session_id IN (SELECT value FROM json_each(:sessions))
GROUP BY session_id;
