-- The latest state of each source.
WITH chosen AS MATERIALIZED (FROM stored_sources SEMI JOIN changed_sources USING (source))
FROM chosen SEMI JOIN (SELECT harness, source, max(place) AS place FROM chosen GROUP BY ALL) USING (harness, source, place);
