INSERT INTO draft.vocabulary
WITH words AS (SELECT DISTINCT word FROM draft_words)
FROM stemmed('words') ORDER BY word;

-- A statement of its own, since DuckDB runs out of memory when several large joins share one.
CREATE OR REPLACE TEMP TABLE draft_words AS
FROM draft_words
JOIN (SELECT word, heading(stem) AS heading, rowid::INTEGER AS place FROM draft.vocabulary) USING (word);

-- How often each word occurs in each passage. Sorted, so that a lookup reads one row group.
INSERT INTO draft.postings
SELECT heading + role AS sorted_by, word, rid, tf, length, stance
FROM draft_postings
JOIN draft_words USING (term)
JOIN (SELECT rowid::INTEGER AS passage, * FROM draft_passages) USING (passage)
ORDER BY sorted_by, place, passage;
