-- (kept plan) The fields of `SessionInfo`.
SELECT * EXCLUDE (source, project_hint, length) REPLACE (if(list_contains(getvariable('omitted_roles'), 'edit'), [], touched) AS touched)
FROM visible_sessions
SEMI JOIN (SELECT unnest(sessions) AS session FROM given('{"sessions": ["BIGINT"]}')) USING (session);
