-- (kept plan) The final score of each leader. docs/search.md explains the signals.
WITH
leaders AS (
    SELECT unnest(leaders, max_depth := 2), sessions, now
    FROM given('{"sessions": "INTEGER", "now": "BIGINT", "leaders": [{
        "session": "BIGINT", "class": "INTEGER", "updated": "BIGINT", "scale": "DOUBLE", "about": "VARCHAR",
        "session_words": "DOUBLE", "best_turn": "DOUBLE", "time_hint": "DOUBLE", "concluded": "DOUBLE",
        "pairs": [{"times": "INTEGER", "holders": "INTEGER"}], "title": "DOUBLE",
        "is_note": "BOOLEAN", "gave_up": "BOOLEAN", "lifecycle": "VARCHAR", "reused": "INTEGER"
    }]}')
),
read AS (
    SELECT
        *,
        0.4 / scale * coalesce(
            list_sum([idf(pair.holders, sessions) * saturated(pair.times, 1) FOR pair IN pairs]), 0
        ) AS word_pairs
    FROM leaders
),
relevant AS (SELECT *, session_words + best_turn + word_pairs + 0.3 * title AS relevance FROM read),
-- These are shares of the relevance, so they can break a tie but not lift a poor match.
tied AS (
    SELECT
        *,
        concluded * relevance AS settled,
        if(gave_up OR lifecycle IN ('rejected', 'superseded', 'stale'), -0.1, 0) * relevance AS backed_out,
        if(coalesce(lifecycle = 'accepted', is_note), 0.1, 0) * relevance AS recorded,
        0.05 * reused / (reused + 2) * relevance AS reuse,
        coalesce(0.04 * exp(-abs(now - updated) / 86400e3 / 30), 0) * relevance AS recent
    FROM relevant
),
summed AS (SELECT *, relevance + time_hint + settled + backed_out + recorded + reuse + recent AS own FROM tied)
SELECT
    session, class, updated,
    -- A promoted note comes just before the transcript that it is about.
    if(is_note, max(own) OVER (PARTITION BY if($any_note, about, '')) + 1e-5, own) AS score,
    session_words AS "session words", best_turn AS "best turn", word_pairs AS "word pairs", 0.3 * title AS title,
    time_hint AS "time hint", settled AS concluded, backed_out AS "backed out", recorded + score - own AS note,
    reuse AS reused, recent
FROM summed
ORDER BY class, score::FLOAT DESC, updated DESC, session;
