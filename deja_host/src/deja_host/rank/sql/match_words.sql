-- (kept plan) `matches` from the postings.
INSERT INTO matches
WITH
wanted AS (
    SELECT unnest(wanted, max_depth := 2)
    FROM given('{"wanted": [{"slot": "INTEGER", "typed": "VARCHAR", "base": "VARCHAR", "close": "BOOLEAN"}]}')
),
found AS (FROM postings JOIN (SELECT *, stem(base, 'english') AS stem FROM wanted) USING (stem))
SELECT rid, session, slot, word, tf, length, stance, CASE WHEN close THEN 2 WHEN word = typed THEN 0 ELSE 1 END
FROM gated('found') JOIN given('{"roles": ["VARCHAR"]}') ON list_contains(roles, role);
