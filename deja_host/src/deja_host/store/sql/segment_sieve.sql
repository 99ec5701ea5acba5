-- Each chunk numbers its runs from 0. Here they follow those of the batch's earlier chunks.
INSERT INTO draft_runs SELECT $first + row_number() OVER () - 1, terms FROM new_runs;

INSERT INTO draft_sieve
SELECT $first + run, edit, block, bit_or(member)
FROM (
    SELECT unnest(runs) AS run, edit, block, member
    FROM (
        SELECT runs, role = 'edit' AS edit, span >> 17 AS block, (1::BIGINT << (span >> 12 & 31))::UINTEGER AS member
        FROM new_bulk
    )
)
GROUP BY run, edit, block;
