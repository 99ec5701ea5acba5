-- Without the optimizer, the full-text extension takes quadratic time.
PRAGMA enable_optimizer;

-- The table for `segment_index`.
CREATE OR REPLACE TABLE batch AS SELECT rowid AS passage, terms FROM draft_passages WHERE batch = $batch;
