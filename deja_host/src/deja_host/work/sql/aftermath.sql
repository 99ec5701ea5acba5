-- What these sessions did, in order: prompts, edits that applied, and commands with the errors they printed.
WITH
chosen AS MATERIALIZED (SELECT span FROM visible_spans WHERE session IN (SELECT unnest($sessions::BIGINT[]))),
own_runs AS MATERIALIZED (FROM runs SEMI JOIN chosen USING (span)),
own_errors AS MATERIALIZED (FROM errors SEMI JOIN chosen USING (span)),
own_records AS MATERIALIZED (
    SELECT rid, span, role, position, path FROM records SEMI JOIN chosen USING (span)
    WHERE role IN ('user', 'edit') AND failed IS NOT true
),
printed AS (SELECT run AS rid, list(signature) AS signatures FROM met('own_errors') GROUP BY run),
commands AS (
    SELECT session, rid, position, role, failed, list([text, form, looks::VARCHAR] ORDER BY step) AS steps
    FROM gated('own_runs')
    GROUP BY ALL
),
near AS (SELECT unnest($sessions::BIGINT[]) AS session, unnest($positions::INTEGER[]) AS origin)
SELECT session, rid, position, role, failed, steps, signatures, path
FROM (FROM commands LEFT JOIN printed USING (rid) UNION ALL BY NAME FROM gated('own_records')) AS done
SEMI JOIN near ON near.session = done.session AND position BETWEEN origin - 50 AND origin + $reach
ORDER BY session, position;
