-- (kept plan) One session without its bulk: what was said and run, which files were changed, and where it was compacted.
WITH own AS MATERIALIZED (
    SELECT rid, span, position, role, passage, time, tool, exit_code, failed, path, stance
    FROM records
    SEMI JOIN (FROM visible_spans JOIN given('{"session": "BIGINT"}') USING (session)) USING (span)
    WHERE role IN ('user', 'assistant', 'command', 'edit', 'summary')
)
SELECT
    position, role, coalesce(passage, '') AS text, epoch_ms(time) AS time, tool, exit_code, failed, path,
    stance > 0 AS telling
FROM gated('own')
ORDER BY position;
