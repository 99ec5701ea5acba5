-- The names under which these sessions were shown.
SELECT harness || ':' || id FROM sessions WHERE session IN (SELECT unnest($sessions::BIGINT[]));
