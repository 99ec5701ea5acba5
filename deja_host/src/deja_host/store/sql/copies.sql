-- The sessions that only repeat another one with the same id, as a moved or migrated file does, also
-- when another harness has taken the file over.
WITH
twins AS (
    SELECT session, harness, source, native_id, records, regexp_extract(path, '\.\w+$') AS kind, read_at
    FROM stored_sessions JOIN sources USING (harness, source)
    WHERE records > 0 AND native_id IN (FROM changed_ids)
    QUALIFY count(*) OVER (PARTITION BY native_id) > 1
),
said AS (
    SELECT
        session,
        list(digest) FILTER (role = 'user') AS prompts,
        list(digest) FILTER (role = 'assistant') AS answers
    FROM records JOIN (FROM spans SEMI JOIN twins USING (session)) AS spans USING (span)
    WHERE rid <= last_rid
    GROUP BY session
),
compared AS (FROM twins JOIN said USING (session))
SELECT DISTINCT copy.session
FROM compared AS copy
JOIN compared AS fuller USING (native_id)
WHERE (fuller.records, fuller.read_at, fuller.harness, fuller.source) > (copy.records, copy.read_at, copy.harness, copy.source)
    AND list_has_all(coalesce(fuller.prompts, []), coalesce(copy.prompts, []))
    AND (copy.harness = fuller.harness OR copy.prompts IS NOT NULL)
    -- Two kinds of store may word the same answers differently.
    AND (
        (copy.harness = fuller.harness AND copy.kind <> fuller.kind)
        OR list_has_all(coalesce(fuller.answers, []), coalesce(copy.answers, []))
    );
