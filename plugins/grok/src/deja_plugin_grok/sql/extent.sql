-- Enough about one session's messages to notice a change.
SELECT count(*) || ' ' || max(seq) FROM messages WHERE session_id = $session;
