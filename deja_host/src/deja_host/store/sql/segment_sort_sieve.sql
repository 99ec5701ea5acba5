-- Each batch is sorted by stem, so that a lookup reads one of its row groups.
INSERT INTO draft.sieve
SELECT stem, if(list % 2 = 1, 'edit', 'tool-output'), blocks
FROM new_lists JOIN (SELECT DISTINCT place, stem FROM draft_stems) ON place = list // 2
ORDER BY list;
