-- (kept plan) The fields of `SessionInfo`, and `shown`. A condition on that would keep the index from being used.
SELECT * EXCLUDE (source, project_hint, length) REPLACE (if(list_contains(getvariable('omitted_roles'), 'edit'), [], touched) AS touched)
FROM sessions
SEMI JOIN (SELECT unnest(sessions) AS session FROM given('{"sessions": ["BIGINT"]}')) USING (session);
