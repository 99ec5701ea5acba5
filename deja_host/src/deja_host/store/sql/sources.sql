-- The latest state of each source.
FROM stored_sources SEMI JOIN changed_sources USING (source)
QUALIFY place = max(place) OVER (PARTITION BY harness, source);
