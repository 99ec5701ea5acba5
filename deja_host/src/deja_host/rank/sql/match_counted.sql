-- (kept plan) `matches` from counts that the caller made.
INSERT INTO matches BY NAME
SELECT unnest(counts, max_depth := 2), 0 AS stance, 0 AS level
FROM given('{"counts": [{"rid": "BIGINT", "session": "BIGINT", "slot": "INTEGER", "word": "VARCHAR", "tf": "INTEGER", "length": "INTEGER"}]}');
