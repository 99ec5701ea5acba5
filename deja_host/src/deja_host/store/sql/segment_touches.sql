CREATE TEMP TABLE IF NOT EXISTS draft_touches AS FROM draft.touches LIMIT 0;

-- A call that failed touched nothing.
INSERT INTO draft_touches
SELECT lower(parse_filename(path, 'both_slash')), path, rid, span, role, position, epoch_ms(time), role = 'edit' AND size > 0
FROM new_work
WHERE (failed OR path IS NULL) IS NOT true;
