-- The visible records of these sessions, with the fields of `Record`.
WITH wanted AS (FROM visible_spans WHERE session IN (SELECT unnest($sessions::BIGINT[])))
SELECT session, position, role, text, epoch_ms(time) AS time, call_id, tool, exit_code, failed, path, new_text
FROM (FROM records SEMI JOIN wanted USING (span))
JOIN wanted USING (span)
WHERE rid BETWEEN first_rid AND last_rid AND NOT list_contains(getvariable('omitted_roles'), role)
ORDER BY session, position;
