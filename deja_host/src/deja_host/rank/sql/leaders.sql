-- (kept plan) What the index alone can tell, for every candidate session. The leaders go on to `score`.
WITH
whole AS (
    SELECT
        session, started, updated, count(*) AS slots,
        sum(idfs[slot + 1] * saturated(tf, length / session_length)) AS whole_bm25,
        sum(idfs[slot + 1]) AS held_idf
    FROM visible
    JOIN (SELECT session, slot, sum(tf)::INTEGER AS tf FROM matches GROUP BY ALL) USING (session)
    CROSS JOIN given('{"idfs": ["DOUBLE"], "session_length": "DOUBLE"}')
    GROUP BY session, started, updated
),
-- Counting only a session's best turn keeps a huge session from winning by its size.
best AS (
    SELECT
        session, min(level) AS level, max(bm25) AS best_bm25, max(coverage) AS coverage,
        -- Words that merely all occur somewhere in a very long message prove little.
        min(if(length <= 60, level, 9)) AS short_level,
        max(if(concluded(stance), coverage, 0)) AS decided
    FROM turns
    GROUP BY session
),
signals AS (
    SELECT
        session, level, updated, coverage, literals,
        held_idf / all_idf AS session_coverage,
        slots = slot_count AS strict,
        max(whole_bm25) OVER () + 1e-9 AS scale,
        0.5 * whole_bm25 / scale AS session_words,
        0.5 * best_bm25 / (max(best_bm25) OVER () + 1e-9) AS best_turn,
        -- People tell of things afterwards, so the lift fades slowly after the named time and fast before it.
        coalesce(0.8 * exp(if(
            started >= hint_end, (hint_end - started) / 7, -abs(least(updated, hint_start) - hint_start)
        ) / 86400e3), 0) AS time_hint,
        0.1 * decided * decided AS concluded,
        -- When keywords match firmly, sessions that match less well are no answer.
        if(keywords AND min(if(precise, level, short_level)) OVER () = min(level) OVER (), min(level) OVER (), 9) AS asked_level,
        histogram(level) OVER () AS levels
    FROM best JOIN whole USING (session)
    CROSS JOIN given('{
        "all_idf": "DOUBLE", "slot_count": "INTEGER", "hint_start": "BIGINT", "hint_end": "BIGINT",
        "keywords": "BOOLEAN", "precise": "BOOLEAN", "literals": "BOOLEAN"
    }')
),
leaders AS MATERIALIZED (
    SELECT
        * EXCLUDE (literals), if(asked_level <= 2, level, 0) AS class,
        ((session_words + best_turn) * (1 + concluded) + time_hint)::FLOAT AS standing
    FROM signals
    WHERE asked_level > 2 OR level <= greatest(asked_level, literals::INTEGER)
    ORDER BY class, standing DESC, updated DESC, session
    LIMIT $leaders
),
shown AS (
    SELECT
        session, histogram(level)[min(level)] AS count,
        -- The passages to read. A turn that settles the matter comes before one that only asks, and a title last.
        min_by(
            {'rid': rid, 'level': level, 'slots': slots},
            (least(level, 3), -(coverage * if(stance > 0, 1.3, 1))::FLOAT, -bm25::FLOAT, (rid & 4095) = 0, rid),
            3
        ) AS passages
    FROM turns SEMI JOIN leaders USING (session)
    GROUP BY session
)
FROM leaders JOIN shown USING (session);
