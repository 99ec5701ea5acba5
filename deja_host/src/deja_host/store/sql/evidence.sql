-- All that tells which project a session belongs to, each with the changed sessions that have it.
SELECT
    coalesce(cwd, '') AS cwd, clues,
    string_agg(session, ' ') FILTER (native_id IN (FROM changed_ids)) AS members
FROM stored_sessions
WHERE records > 0
GROUP BY ALL;
