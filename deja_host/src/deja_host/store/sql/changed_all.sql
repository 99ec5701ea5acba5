-- What the catalog has yet to work out: the sessions with these ids, and the state of these sources.
CREATE OR REPLACE TABLE changed_ids AS SELECT DISTINCT id FROM stored_spans;
CREATE OR REPLACE TABLE changed_sources AS SELECT DISTINCT source FROM stored_sources;
