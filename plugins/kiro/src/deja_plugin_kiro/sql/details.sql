-- One conversation, without its text.
SELECT rowid AS row, conversation_id AS id, key AS cwd, created_at, updated_at, length(value) AS size
FROM conversations_v2
WHERE rowid = :row;
