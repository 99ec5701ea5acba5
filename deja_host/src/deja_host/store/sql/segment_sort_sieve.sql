-- Sorted by stem, so that a lookup reads one row group.
INSERT INTO draft.sieve
WITH
words AS (SELECT terms, unnest(string_split(terms, ' ')) AS word FROM (SELECT DISTINCT terms FROM draft_runs WHERE terms <> '')),
placed AS MATERIALIZED (SELECT terms, stem, dense_rank() OVER (ORDER BY stem)::INTEGER AS place FROM stemmed('words')),
held AS (
    SELECT place, edit, block, bit_or(members) AS members
    FROM draft_sieve JOIN (SELECT draft_runs.rowid::INTEGER AS run, place FROM draft_runs JOIN placed USING (terms)) USING (run)
    GROUP BY ALL
)
SELECT stem, if(edit, 'edit', 'tool-output'), blocks
FROM (SELECT place, edit, list({block: block, members: members}) AS blocks FROM held GROUP BY ALL)
JOIN (SELECT DISTINCT place, stem FROM placed) USING (place)
ORDER BY place;
