-- Every conversation. The time comes from an index: in the table it lies behind the whole text.
SELECT rowid AS row, conversation_id AS id, updated_at FROM conversations_v2 ORDER BY updated_at;
