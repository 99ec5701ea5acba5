-- (kept plan) What was said around a position in each of these sessions: the last prompts before it, and
-- the answers of its turn.
WITH
wanted AS (
    SELECT unnest(sessions) AS session, unnest(positions) AS origin
    FROM given('{"sessions": ["BIGINT"], "positions": ["INTEGER"]}')
),
own AS MATERIALIZED (
    SELECT rid, span, role, position
    FROM records SEMI JOIN (FROM visible_spans SEMI JOIN wanted USING (session)) AS spans USING (span)
    WHERE role IN ('user', 'assistant')
),
placed AS (
    SELECT
        rid, session, role, position, origin,
        count(*) FILTER (role = 'user') OVER (PARTITION BY session ORDER BY position)
            - count(*) FILTER (role = 'user' AND position <= origin) OVER (PARTITION BY session) AS turn
    FROM gated('own') JOIN wanted USING (session)
),
chosen AS MATERIALIZED (
    FROM placed
    WHERE turn = 0 OR (role = 'user' AND turn BETWEEN -3 AND 0)
    QUALIFY role = 'user' OR row_number() OVER (PARTITION BY session, role ORDER BY abs(position - origin), position) <= 12
        OR position = max(position) OVER (PARTITION BY session)
),
fetched AS MATERIALIZED (SELECT rid, passage FROM records SEMI JOIN chosen USING (rid))
SELECT session, role, position, passage AS text FROM fetched JOIN chosen USING (rid) ORDER BY session, position;
