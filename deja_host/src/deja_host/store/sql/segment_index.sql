-- Index the batch. A pragma is expanded when its file is parsed, so it cannot share one with `segment_batch`.
-- The text is split into terms already, so the extension is told to leave it as it is.
PRAGMA create_fts_index(
    batch, passage, terms, stemmer = 'none', stopwords = 'none', ignore = '#', strip_accents = 0, lower = 0, overwrite = 1
);

-- The extension numbers each batch's words from 0. Here they follow those of the earlier batches.
CREATE TEMP TABLE IF NOT EXISTS draft_words (term INTEGER, word VARCHAR);
CREATE TEMP TABLE IF NOT EXISTS draft_postings (term INTEGER, passage INTEGER, tf INTEGER);

INSERT INTO draft_postings
SELECT (SELECT count(*) FROM draft_words) + termid, name, tf
FROM (SELECT docid, termid, count(*) AS tf FROM fts_main_batch.terms GROUP BY ALL)
JOIN fts_main_batch.docs USING (docid);

INSERT INTO draft_words SELECT (SELECT count(*) FROM draft_words) + termid, term FROM fts_main_batch.dict;

DROP SCHEMA fts_main_batch CASCADE;
DROP TABLE batch;
