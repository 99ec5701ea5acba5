-- Each session's signal `meaning`, from the pieces in `shortlist`. docs/semantic.md explains it.
WITH
measured AS MATERIALIZED (
    SELECT session, rid, key, start, list_cosine_similarity(vector::FLOAT[], string_split($vector, ' ')::FLOAT[]) AS cosine
    FROM shortlist
),
-- `nearness` is the cosine on a scale that all models share: 0 for unrelated texts and 1 for the same.
cosines AS (SELECT *, (cosine - $floor) / (1 - $floor) AS nearness FROM measured WHERE isfinite(cosine)),
lexical AS (SELECT unnest($sessions::BIGINT[]) AS session, unnest($scores::DOUBLE[]) AS words),
-- A soft maximum: a session that is about the matter beats one that touches on it once among much else.
topics AS (SELECT session, ln(avg(exp(12 * nearness))) / 12 AS topic FROM cosines GROUP BY session),
chosen AS MATERIALIZED (
    FROM cosines QUALIFY row_number() OVER (PARTITION BY session ORDER BY cosine DESC, rid, start) = 1
),
fetched AS MATERIALIZED (
    SELECT rid, position, role, epoch_ms(time) AS time, passage FROM records SEMI JOIN chosen USING (rid)
),
-- Pieces were found by a part of their key, which two texts may share.
best AS (
    SELECT
        session, cosine, nearness,
        [{'position': position, 'role': role, 'time': time, 'text': passage[start + 1:]}] AS passages
    FROM chosen JOIN fetched USING (rid)
    WHERE md5_number_lower(passage) = key
),
-- In a large history something is always fairly near. A match stands out from the fifth-nearest session.
crowd AS (SELECT coalesce(max(nearness, 5)[5], 0) AS usual FROM best)
SELECT
    session, cosine, passages,
    -- The words of a session that they did not list are worth less than those of any that they did.
    coalesce(words, 0.8 * min(words) OVER (), 0) AS words,
    -- A session that has no vectors yet is not overtaken for that.
    5 * greatest(0, coalesce(topic, max(topic) OVER behind)) AS meaning,
    nearness >= 0.3 AS near,
    nearness >= least(0.55, greatest(0.42, usual + 0.2)) AS matches
FROM lexical FULL JOIN (topics JOIN best USING (session)) USING (session), crowd
WINDOW behind AS (ORDER BY words NULLS FIRST)
ORDER BY lexical.words DESC NULLS LAST, list_position($sessions::BIGINT[], session), session;
