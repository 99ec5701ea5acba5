-- The files that these sessions touched, and how often that was near one of their passages.
WITH
anchors AS (SELECT unnest($sessions::BIGINT[]) AS session, unnest($positions::INTEGER[]) AS origin),
own AS MATERIALIZED (
    FROM touches SEMI JOIN (FROM visible_spans SEMI JOIN anchors USING (session)) AS spans USING (span)
),
placed AS (
    -- Work follows a request and comes before its report.
    SELECT session, rid, path, role, bool_or(position - origin BETWEEN -$reach AND $reach) AS near
    FROM gated('own') JOIN anchors USING (session)
    GROUP BY ALL
)
SELECT
    session, path,
    count(*) FILTER (near AND role = 'files') AS near,
    count(*) FILTER (near AND role = 'edit') AS edits,
    count(*) FILTER (role = 'files') AS total
FROM placed
GROUP BY ALL
ORDER BY session, path;
