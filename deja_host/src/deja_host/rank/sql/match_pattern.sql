-- `matches` from a scan of the text, for what the index cannot answer. All of it fills slot 0.
INSERT INTO matches
WITH found AS MATERIALIZED (
    SELECT rid, span, role, if($bulky, strlen(bulk) // 8, length) AS length, coalesce(stance, 0) AS stance
    FROM records
    WHERE list_contains($roles::VARCHAR[], role) AND regexp_matches(if($bulky, bulk, passage), $pattern, 'i')
)
SELECT rid, session, 0 AS slot, NULL::VARCHAR AS word, 1 AS tf, length, stance, 0 AS level FROM gated('found');
