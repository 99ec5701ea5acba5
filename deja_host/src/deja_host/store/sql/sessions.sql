-- The sessions as users know them. Different sessions that share an id become id, id~2 and so on.
WITH
projects AS (
    SELECT unnest(string_split(members, ' '))::BIGINT AS session, project_id, project, root
    FROM (
        SELECT
            unnest($members::VARCHAR[]) AS members,
            unnest($ids::VARCHAR[]) AS project_id,
            unnest($names::VARCHAR[]) AS project,
            unnest($roots::VARCHAR[]) AS root
    )
),
kept AS (
    SELECT *, row_number() OVER (PARTITION BY harness, native_id ORDER BY started, source) AS twin
    FROM stored_sessions
    JOIN projects USING (session)
    WHERE session NOT IN (SELECT unnest($copies::BIGINT[]))
)
SELECT
    kept.* EXCLUDE (twin, clues, origin_ids, title, opening, title_span, task_rid, answer_rid),
    if(twin = 1, native_id, native_id || '~' || twin) AS id,
    coalesce(kept.title, opening, '') AS title,
    kept.title IS NOT NULL AS named,
    if(starts_with(source, 'imported:'), split_part(source, '/', 1), 'local') AS origin,
    sources.path,
    -- These are the gate's to fill.
    false AS shown, 0 AS reused,
    NULL::VARCHAR AS lifecycle, NULL::VARCHAR AS lifecycle_note, NULL::BIGINT AS lifecycle_at
FROM kept
LEFT JOIN sources USING (harness, source);
