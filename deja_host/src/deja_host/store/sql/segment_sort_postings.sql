INSERT INTO draft.vocabulary
WITH words AS (SELECT DISTINCT word FROM draft_words)
FROM stemmed('words') ORDER BY word;

-- How often each word occurs in each passage. Sorted by stem, so that a lookup reads one row group.
INSERT INTO draft.postings
WITH placed AS (SELECT *, row_number() OVER (ORDER BY stem, word)::INTEGER AS place FROM draft.vocabulary)
SELECT stem, word, rid, role, tf, length, stance
FROM draft_postings
JOIN (FROM draft_words JOIN placed USING (word)) USING (term)
JOIN (SELECT rowid::INTEGER AS passage, * FROM draft_passages) USING (passage)
ORDER BY place, passage;
