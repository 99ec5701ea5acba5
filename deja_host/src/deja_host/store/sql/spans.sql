-- The live spans with their counts and times, and the key of their session.
WITH
chosen AS (FROM live_spans SEMI JOIN changed_ids USING (id)),
stored AS (FROM chosen LEFT JOIN summaries USING (span)),
shortened AS (FROM stored WHERE cut < next_position),
remnants AS (
    SELECT records.*
    FROM records JOIN (FROM shortened WHERE cut > start) AS shortened USING (span)
    WHERE position < cut
),
own AS (
    FROM stored WHERE start IS NOT NULL AND (cut < next_position) IS NOT true
    UNION ALL BY NAME
    FROM (FROM chosen SEMI JOIN shortened USING (span)) LEFT JOIN summarise('remnants') USING (span)
),
-- Keys break ties, so they must not depend on the order in which sessions came.
numbered AS (SELECT *, ((hash(harness, id) >> 33 << 32) | (hash(id, source) >> 32))::BIGINT AS session FROM own)
FROM numbered
UNION ALL BY NAME
-- Facts from another source, such as a file of titles, reach every session with that id and win there.
SELECT facts.* EXCLUDE (source, turn), session, turn + (1::BIGINT << 60) AS turn
FROM (FROM chosen WHERE start IS NULL) AS facts
JOIN (SELECT DISTINCT harness, id, session FROM numbered) USING (harness, id);
