-- (kept plan) `matches` from the postings.
INSERT INTO matches
WITH
wanted AS (
    SELECT unnest(wanted, max_depth := 2)
    FROM given('{"wanted": [{"slot": "INTEGER", "typed": "VARCHAR", "base": "VARCHAR", "close": "BOOLEAN", "role": "VARCHAR"}]}')
),
found AS (
    SELECT postings.*, slot, CASE WHEN close THEN 2 WHEN word = typed THEN 0 ELSE 1 END AS level
    FROM postings JOIN (SELECT *, stem(base, 'english') AS stem FROM wanted) USING (stem, role)
)
SELECT rid, session, slot, word, tf, length, stance, level FROM gated('found');
