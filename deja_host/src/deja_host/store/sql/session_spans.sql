-- The live ids of each span, both ends included. The span's own id counts if it holds the current title.
-- A subagent's run is listed twice: whole, at depth 2, and as its task and its answer, at depth 1.
WITH ranges AS (
    SELECT
        id, span, session,
        if(span = title_span, span, span + 1) AS first_rid,
        coalesce(last_rid, span) AS last_rid,
        if(stored_sessions.relation = 'subagent', 2, 0) AS depth,
        [stored_sessions.task_rid, stored_sessions.answer_rid] AS brief
    FROM stored_sessions JOIN (FROM spans SEMI JOIN changed_ids USING (id)) USING (session)
)
SELECT * EXCLUDE (brief), false AS shown FROM ranges
UNION ALL
SELECT id, span, session, rid, rid, 1, false
FROM (SELECT *, unnest(brief) AS rid FROM ranges WHERE depth = 2)
WHERE rid BETWEEN first_rid AND last_rid;
