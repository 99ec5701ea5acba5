-- For a question that names only a time: every session is a candidate, shown by its opening prompt.
INSERT INTO matches
SELECT min(rid) AS rid, session, 0 AS slot, NULL::VARCHAR AS word, 0 AS tf, 1 AS length, 0::UTINYINT AS stance, 4 AS level
FROM (SELECT session, task_rid AS rid FROM stored_sessions SEMI JOIN visible USING (session) WHERE task_rid IS NOT NULL)
GROUP BY session;
