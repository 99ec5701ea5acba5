-- (kept plan) How rare each slot is among the visible sessions. A word that occurs nowhere weighs most.
WITH
corpus AS (
    SELECT count(*) AS sessions, avg(length) + 1 AS session_length, (sum(length) + 1) / (sum(turns) + 1) AS turn_length
    FROM visible
),
held AS (
    SELECT slot, count(session) AS holders, list(word) FILTER (word IS NOT NULL) AS words
    FROM (
        SELECT slot, session, word FROM matches GROUP BY GROUPING SETS ((slot, session), (slot, word))
        UNION ALL
        SELECT unnest(range(slot_count)), NULL, NULL FROM given('{"slot_count": "INTEGER"}')
    )
    GROUP BY slot
)
SELECT *, idf(holders, sessions) AS idf, idf / sum(idf) OVER () AS share FROM held, corpus;
