-- Add to the tables of `changed_all` what depends on the old or the new segments in these places.
CREATE OR REPLACE TABLE changed_sources AS
SELECT source, count(DISTINCT path) > 1 AS moved
FROM stored_sources
WHERE source IN (SELECT source FROM stored_sources WHERE list_contains($places::INTEGER[], place))
GROUP BY source
UNION ALL
SELECT source, true FROM sources WHERE list_contains($places::INTEGER[], place);

INSERT INTO changed_ids
SELECT id FROM stored_spans WHERE list_contains($places::INTEGER[], place)
UNION
SELECT id FROM live_spans WHERE list_contains($places::INTEGER[], place)
UNION
-- One source may hold thousands of sessions. Its state matters to one only for its path, or to choose among twins.
SELECT id
FROM live_spans LEFT JOIN changed_sources USING (source)
WHERE id IN (SELECT id FROM live_spans SEMI JOIN changed_sources USING (source))
GROUP BY id
HAVING bool_or(moved) OR min((harness, source)) <> max((harness, source));
