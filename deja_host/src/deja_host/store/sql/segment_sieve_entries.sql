-- A batch's entries. Those of one stem and role come together, and share their `list`.
CREATE OR REPLACE TEMP TABLE draft_stems AS
WITH words AS (SELECT DISTINCT unnest(string_split(terms, ' ')) AS word FROM draft_runs WHERE terms <> '')
SELECT *, dense_rank() OVER (ORDER BY stem)::INTEGER AS place FROM stemmed('words');

SELECT 2 * place + edit::INTEGER AS list, {block: block, members: bit_or(members)} AS entry
FROM draft_sieve
JOIN (
    SELECT run, place
    FROM (SELECT run, unnest(string_split(terms, ' ')) AS word FROM draft_runs) JOIN draft_stems USING (word)
) USING (run)
GROUP BY list, block
ORDER BY list;
