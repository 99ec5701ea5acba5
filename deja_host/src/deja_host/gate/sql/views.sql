-- What surfaces read: the rows that `visible.sql` has marked.
CREATE VIEW visible_sessions AS SELECT * EXCLUDE (shown) FROM sessions WHERE shown;
CREATE VIEW visible AS SELECT session, length, turns, started, updated FROM sessions WHERE shown;

-- The record ids that may be seen, as ranges.
CREATE VIEW visible_spans AS SELECT span, session, first_rid, last_rid FROM session_spans WHERE shown;

-- gated('t') is the visible rows of t, which has the columns span, rid and role, each with its session.
CREATE MACRO gated(relation) AS TABLE
SELECT gate.session, rows.*
FROM query_table(relation) AS rows
JOIN visible_spans AS gate USING (span)
WHERE rid BETWEEN first_rid AND last_rid
    -- Mostly none is omitted, and the column then need not be read.
    AND (len(getvariable('omitted_roles')) = 0 OR NOT list_contains(getvariable('omitted_roles'), role));

CREATE VIEW visible_records AS FROM gated('records');
