-- (kept plan) `turns` from `matches`.
INSERT INTO turns
WITH
filled AS (
    SELECT *, idfs[slot + 1] AS idf
    FROM (SELECT rid, session, length, stance, slot, sum(tf::DOUBLE) AS tf, min(level) AS form FROM matches GROUP BY ALL),
        given('{"idfs": ["DOUBLE"], "turn_length": "DOUBLE"}')
),
summed AS (
    SELECT
        rid, session, stance, length, sum(idf * saturated(tf, length / turn_length)) AS bm25, sum(idf) AS held_idf,
        bit_or(1::BIGINT << slot) AS slots, bit_or((form = 0)::BIGINT << slot) AS as_typed, max(form) AS form
    FROM filled
    GROUP BY ALL
)
SELECT
    rid, session, stance, length, bm25, held_idf / all_idf AS coverage, slots,
    CASE
        WHEN bit_count(slots) = slot_count THEN form
        WHEN bit_count(slots) >= greatest(2, slot_count - 2) AND coverage >= 0.7 AND form < 2 THEN 3
        ELSE 4
    END AS level
FROM summed, given('{"all_idf": "DOUBLE", "slot_count": "INTEGER", "quoted": "BIGINT"}')
-- Quoted words must be there as they were typed.
WHERE as_typed & quoted = quoted;
