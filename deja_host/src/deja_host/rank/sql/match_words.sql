-- (kept plan) `matches` from the postings.
INSERT INTO matches
WITH
typed AS (
    SELECT unnest(wanted, max_depth := 2)
    FROM given('{"wanted": [{"slot": "INTEGER", "typed": "VARCHAR", "base": "VARCHAR", "close": "BOOLEAN", "role": "VARCHAR"}]}')
),
found AS (
    FROM postings JOIN (SELECT *, heading(stem(base, 'english')) + role_number(role) AS heading FROM typed) USING (heading)
)
SELECT rid, session, slot, word, tf, length, stance, CASE WHEN close THEN 2 WHEN word = typed THEN 0 ELSE 1 END
FROM gated('found');
