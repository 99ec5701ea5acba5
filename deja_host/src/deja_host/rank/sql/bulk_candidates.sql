-- The newest tool output or edits that may hold every slot. The sieve names the spans; a cheap test on the
-- text then spares the caller most of the records in them.
CREATE OR REPLACE TABLE sieved AS
WITH
typed AS (SELECT unnest($slots::INTEGER[]) AS slot, unnest($words::VARCHAR[]) AS word),
wanted AS MATERIALIZED (FROM stemmed('typed')),
held AS (
    SELECT slot, unnest(blocks, recursive := true)
    FROM sieve JOIN wanted USING (stem) WHERE list_contains($roles::VARCHAR[], role)
)
SELECT span, row_number() OVER (ORDER BY any_value(updated) DESC, any_value(session), span DESC) AS number
FROM held JOIN visible_spans ON span >> 17 = block JOIN visible USING (session)
WHERE members >> (span >> 12 & 31) & 1 = 1
GROUP BY span
HAVING count(DISTINCT slot) = (SELECT count(DISTINCT slot) FROM wanted);

SELECT count(*) AS spans FROM sieved;
