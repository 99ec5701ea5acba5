-- The pieces whose vectors are worth reading: the nearest few of each lexical hit, and of the `others` sessions
-- whose sketches come closest. Only visible turns take part, so hidden ones cannot crowd them out.
WITH
distances AS (
    SELECT
        (key >> 32)::UINTEGER AS digest, key, start, part, row,
        bit_count(xor(signs0, ($signs::UBIGINT[])[1]))::INTEGER + bit_count(xor(signs1, ($signs::UBIGINT[])[2]))
        + bit_count(xor(signs2, ($signs::UBIGINT[])[3])) + bit_count(xor(signs3, ($signs::UBIGINT[])[4]))
        + bit_count(xor(signs4, ($signs::UBIGINT[])[5])) + bit_count(xor(signs5, ($signs::UBIGINT[])[6])) AS distance
    FROM sketches
),
placed AS MATERIALIZED (
    SELECT session, rid, key, start, part, row, distance
    FROM visible_records JOIN distances USING (digest)
    WHERE $others > 0 OR list_contains($sessions::BIGINT[], session)
),
wanted AS (
    SELECT unnest($sessions::BIGINT[]) AS session
    UNION
    (SELECT session FROM placed GROUP BY session ORDER BY min(distance), session LIMIT $others)
),
-- A text that a session repeats counts once.
distinct_pieces AS (
    SELECT DISTINCT ON (session, key, start) * FROM placed SEMI JOIN wanted USING (session) ORDER BY rid
)
FROM distinct_pieces
QUALIFY row_number() OVER (PARTITION BY session ORDER BY distance, key, start) <= 64
ORDER BY part, row;
