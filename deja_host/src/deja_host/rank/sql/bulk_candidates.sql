-- The newest tool output or edits that may hold every slot. The sieve names the spans; a cheap test on the
-- text then spares the caller most of the records in them.
DELETE FROM sieved;

INSERT INTO sieved
WITH
typed AS (SELECT unnest($slots::INTEGER[]) AS slot, unnest($words::VARCHAR[]) AS word),
wanted AS MATERIALIZED (FROM stemmed('typed')),
held AS (
    SELECT slot, stem, unnest(blocks, recursive := true)
    FROM sieve JOIN wanted USING (stem) WHERE list_contains($roles::VARCHAR[], role)
)
-- A span with an identifier as typed comes before those that only have its parts.
SELECT span, row_number() OVER (ORDER BY count(DISTINCT stem) DESC, any_value(updated) DESC, any_value(session), span DESC) AS number
FROM held JOIN visible_spans ON span >> 17 = block JOIN visible USING (session)
WHERE members >> (span >> 12 & 31) & 1 = 1
GROUP BY span
HAVING count(DISTINCT slot) = (SELECT count(DISTINCT slot) FROM wanted);

SELECT count(*) AS spans FROM sieved;
