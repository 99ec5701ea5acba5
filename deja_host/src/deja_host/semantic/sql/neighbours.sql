-- The turns just before and after one position in each of these sessions.
WITH
wanted AS MATERIALIZED (
    SELECT unnest($sessions::BIGINT[]) AS session, unnest($positions::INTEGER[]) AS middle
),
spans AS MATERIALIZED (FROM visible_spans JOIN wanted USING (session)),
nearby AS MATERIALIZED (
    SELECT rid, span, role, position, passage FROM records SEMI JOIN spans USING (span) WHERE is_speech(role)
)
SELECT
    session,
    coalesce(any_value(passage) FILTER (position = middle - 1), '') AS before,
    coalesce(any_value(passage) FILTER (position = middle + 1), '') AS after
FROM gated('nearby') JOIN wanted USING (session)
GROUP BY session;
