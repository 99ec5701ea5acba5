-- (kept plan) The final score of each leader. docs/search.md explains the signals.
WITH
leaders AS NOT MATERIALIZED (
    SELECT unnest(leaders, max_depth := 2), sessions, now
    FROM given('{"sessions": "INTEGER", "now": "BIGINT", "leaders": [{
        "session": "BIGINT", "class": "INTEGER", "updated": "BIGINT", "scale": "DOUBLE", "about": "VARCHAR",
        "session_words": "DOUBLE", "best_turn": "DOUBLE", "time_hint": "DOUBLE", "concluded": "DOUBLE",
        "pairs": [{"times": "INTEGER", "holders": "INTEGER"}], "title": "DOUBLE",
        "is_note": "BOOLEAN", "gave_up": "BOOLEAN", "lifecycle": "VARCHAR", "reused": "INTEGER"
    }]}')
),
read AS NOT MATERIALIZED (
    SELECT
        *,
        0.4 / scale * coalesce(
            list_sum([idf(pair.holders, sessions) * saturated(pair.times, 1) FOR pair IN pairs]), 0
        ) AS word_pairs,
        -- These are shares of the relevance, so they can break a tie but not lift a poor match.
        if(gave_up OR lifecycle IN ('rejected', 'superseded', 'stale'), -0.1e0, 0) AS backed_out,
        if(coalesce(lifecycle = 'accepted', is_note), 0.1e0, 0) AS recorded,
        0.05 * reused / (reused + 2) AS reuse,
        coalesce(0.04 * exp(-abs(now - updated) / 86400e3 / 30), 0) AS recent
    FROM leaders
),
scored AS NOT MATERIALIZED (
    SELECT
        *,
        session_words + best_turn + word_pairs + 0.3 * title AS relevance,
        relevance * (1 + concluded + backed_out + recorded + reuse + recent) + time_hint AS own
    FROM read
)
SELECT
    session, score,
    session_words AS "session words", best_turn AS "best turn", word_pairs AS "word pairs", 0.3 * title AS title,
    time_hint AS "time hint", concluded * relevance AS concluded, backed_out * relevance AS "backed out",
    recorded * relevance + score - own AS note, reuse * relevance AS reused, recent * relevance AS recent
FROM (
    SELECT *, own AS score FROM scored WHERE NOT $any_note
    UNION ALL
    -- A promoted note comes just before the transcript that it is about.
    SELECT *, if(is_note, max(own) OVER (PARTITION BY about) + 1e-5, own) FROM scored WHERE $any_note
)
ORDER BY class, score::FLOAT DESC, updated DESC, session;
