-- Which stored records still count. This reads format 1 alone, so that any segment can be rewritten.
-- A span's records are live below `cut`: the lowest start among the later spans of its session.
SELECT
    *,
    (place::BIGINT << 24) + ((span >> 12) & 16777215) AS turn,
    min(start) OVER (
        PARTITION BY harness, source, id ORDER BY place DESC, span DESC
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS cut
FROM stored_spans SEMI JOIN changed_ids USING (id);
