-- (kept plan) How rare each slot is among the visible sessions. A word that occurs nowhere weighs most.
WITH
corpus AS (
    SELECT count(*) AS sessions, avg(length) + 1 AS session_length, (sum(length) + 1) / (sum(turns) + 1) AS turn_length
    FROM visible
),
held AS (
    SELECT slot, count(DISTINCT session) AS holders, map_keys(histogram(word)) AS words
    FROM (
        SELECT slot, session, word FROM matches
        UNION ALL
        SELECT unnest(range(slot_count)), NULL, NULL FROM given('{"slot_count": "INTEGER"}')
    )
    GROUP BY slot
)
SELECT *, idf(holders, sessions) AS idf, idf / sum(idf) OVER () AS share FROM held, corpus;
