-- Sessions are named "harness:id" here. A promoted note is a session of its own, whose parent is the judged
-- one. Both carry the judgement.
UPDATE sessions
SET lifecycle = state, lifecycle_note = reason, lifecycle_at = time, reused = coalesce(pulls, 0)
FROM (
    SELECT session, state, reason, time, pulls
    FROM sessions
    LEFT JOIN (
        SELECT
            unnest($judged::VARCHAR[]) AS judged, unnest($states::VARCHAR[]) AS state,
            unnest($reasons::VARCHAR[]) AS reason, unnest($times::BIGINT[]) AS time
    ) ON judged = if(harness = 'deja', parent, harness || ':' || id)
    LEFT JOIN (SELECT unnest($pulled::VARCHAR[]) AS pulled, unnest($pulls::INTEGER[]) AS pulls)
        ON pulled = harness || ':' || id
    WHERE (lifecycle, lifecycle_note, lifecycle_at, reused) IS DISTINCT FROM (state, reason, time, coalesce(pulls, 0))
) AS changed
WHERE sessions.session = changed.session;
