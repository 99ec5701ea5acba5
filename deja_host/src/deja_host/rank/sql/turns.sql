-- (kept plan) `turns` from `matches`.
INSERT INTO turns
WITH filled AS (
    SELECT *, idfs[slot + 1] AS idf
    FROM (SELECT rid, session, length, stance, slot, sum(tf)::INTEGER AS tf, min(level) AS form FROM matches GROUP BY ALL),
        given('{"idfs": ["DOUBLE"], "all_idf": "DOUBLE", "turn_length": "DOUBLE", "slot_count": "INTEGER", "quoted": "BIGINT"}')
)
SELECT
    rid, session, stance, length,
    sum(idf * saturated(tf, length / turn_length)) AS bm25,
    sum(idf) / max(all_idf) AS coverage,
    bit_or(1::BIGINT << slot) AS slots,
    CASE
        WHEN count(*) = max(slot_count) THEN max(form)
        WHEN count(*) >= greatest(2, max(slot_count) - 2) AND coverage >= 0.7 AND max(form) < 2 THEN 3
        ELSE 4
    END AS level
FROM filled
GROUP BY rid, session, stance, length
-- Quoted words must be there as they were typed.
HAVING bit_or((form = 0)::BIGINT << slot) & max(quoted) = max(quoted);
