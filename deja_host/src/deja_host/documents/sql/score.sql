-- (kept plan) BM25 for sections and turns on one scale. Each document joins the sessions that the weights
-- counted. A turn has no document.
WITH
counted AS MATERIALIZED (
    SELECT unnest(counts, max_depth := 2), section_length
    FROM given('{
        "counts": [{"passage": "INTEGER", "document": "INTEGER", "slot": "INTEGER", "tf": "DOUBLE", "length": "INTEGER"}],
        "section_length": "DOUBLE"
    }')
),
weights AS (
    SELECT unnest(weights, max_depth := 2), documents
    FROM given('{
        "weights": [{"slot": "INTEGER", "holders": "INTEGER", "sessions": "INTEGER", "turn_length": "DOUBLE"}],
        "documents": "INTEGER"
    }')
),
joint AS (
    SELECT slot, turn_length, ln((sessions + documents + 1) / (holders + coalesce(holding, 0) + 0.5)) AS idf
    FROM weights
    LEFT JOIN (SELECT slot, count(DISTINCT document) AS holding FROM counted GROUP BY slot) USING (slot)
)
SELECT passage, sum(idf * saturated(tf, length / if(document IS NULL, turn_length, section_length))) AS score
FROM counted JOIN joint USING (slot)
GROUP BY passage;
