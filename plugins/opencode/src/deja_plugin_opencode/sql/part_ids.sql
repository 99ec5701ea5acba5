-- Which parts some sessions have, where a part does not name its session.
SELECT message.session_id, json_group_array(part.rowid)
FROM part JOIN message ON message.id = part.message_id
WHERE message.session_id IN (SELECT value FROM json_each(:sessions))
GROUP BY message.session_id;
