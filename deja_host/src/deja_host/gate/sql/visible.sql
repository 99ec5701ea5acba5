-- (kept plan) Mark what this request may see. A filter that is null lets everything through.
-- The `listed` sessions are hidden, or with `inverted` all the others. Without $narrowed, only the project and
-- `apart_from` are given, as by a hook, and the plan leaves out the other columns.
UPDATE sessions SET shown = NOT shown
FROM given('{
    "inverted": "BOOLEAN", "origin": "VARCHAR", "harness": "VARCHAR", "project_id": "VARCHAR", "project": "VARCHAR",
    "since": "BIGINT", "until": "BIGINT", "session": "VARCHAR", "apart_from": "VARCHAR"
}') AS asked
WHERE shown <> CASE
    WHEN asked.project_id IS NOT NULL AND sessions.project_id IS DISTINCT FROM asked.project_id THEN false
    WHEN native_id = apart_from THEN false
    WHEN relation = 'subagent' AND (parent = apart_from OR $subagents = 0) THEN false
    WHEN NOT $narrowed THEN true
    WHEN (sessions.session IN (SELECT unnest(listed) FROM given('{"listed": ["BIGINT"]}') WHERE $narrowed)) <> inverted THEN false
    WHEN asked.origin IS NOT NULL AND asked.origin NOT IN (lower(sessions.origin), split_part(sessions.origin, ':', 1)) THEN false
    WHEN asked.harness <> sessions.harness THEN false
    WHEN asked.project IS NOT NULL AND contains(lower(sessions.project), asked.project) IS NOT true THEN false
    WHEN since IS NOT NULL AND (updated >= since) IS NOT true THEN false
    WHEN until IS NOT NULL AND (started <= until) IS NOT true THEN false
    WHEN asked.session IS NOT NULL
        AND NOT (starts_with(id, asked.session) OR starts_with(sessions.harness || ':' || id, asked.session)) THEN false
    ELSE true
END;

UPDATE session_spans SET shown = NOT shown
WHERE shown <> (depth IN (0, $subagents) AND session IN (SELECT session FROM visible));
