-- What one query has found so far. Its rows last only as long as `Matcher`'s transaction.

-- Each visible passage that holds a wanted word, for each slot of the query that the word fills.
-- Its `level` is 0 for the word as typed, 1 for another form of it and 2 for a close spelling.
CREATE TABLE matches (
    rid BIGINT, session BIGINT, slot INTEGER, word VARCHAR, tf INTEGER, length INTEGER, stance UTINYINT, level INTEGER
);

-- Each matching passage with its BM25 and its level. To the levels of `matches` this adds
-- 3, for all but one or two minor words, and 4 for anything less.
CREATE TABLE turns (
    rid BIGINT, session BIGINT, stance UTINYINT, length INTEGER, bm25 DOUBLE, coverage DOUBLE, slots BIGINT, level INTEGER
);

-- The texts of the turns that phrases and literals are tried on.
CREATE TABLE texts (rid BIGINT, text VARCHAR);

-- The spans whose tool output or edits may hold the words, numbered from the newest.
CREATE TABLE sieved (span BIGINT, number BIGINT);
