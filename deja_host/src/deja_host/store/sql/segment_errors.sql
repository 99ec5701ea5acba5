CREATE TEMP TABLE IF NOT EXISTS draft_errors AS FROM draft.errors LIMIT 0;

-- `call` is that of `segment_runs`.
INSERT INTO draft_errors
SELECT
    signature, rid, span, role, position, epoch_ms(time),
    md5_number_lower(coalesce(call_id, (position - 1)::VARCHAR)), failed, place, grade, line, file
FROM new_work;
