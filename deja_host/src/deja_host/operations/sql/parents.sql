-- The session that started each of these subagent runs.
SELECT child.session, min(elder.session) AS elder
FROM visible_sessions AS child
JOIN visible_sessions AS elder ON elder.harness = child.harness AND elder.native_id = child.parent
WHERE child.relation = 'subagent' AND list_contains($sessions::BIGINT[], child.session)
GROUP BY child.session;
