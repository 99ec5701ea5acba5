-- How some sessions began and ended: the start of the first prompt and of the last answer.
WITH
spoken AS MATERIALIZED (
    SELECT rid, span, position, role FROM records
    SEMI JOIN (FROM visible_spans WHERE list_contains($sessions::BIGINT[], session)) USING (span)
    WHERE is_speech(role)
),
ends AS MATERIALIZED (
    SELECT session, role, arg_min(rid, if(role = 'user', position, -position)) AS rid
    FROM gated('spoken') GROUP BY session, role
)
SELECT session, ends.role, left(passage, $characters) AS text FROM records JOIN ends USING (rid);
