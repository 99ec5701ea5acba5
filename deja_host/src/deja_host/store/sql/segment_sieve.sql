-- A run is the bytes between two gaps, and has any number of terms. Its number is its row's in `draft_runs`.
CREATE TEMP TABLE IF NOT EXISTS draft_runs (terms VARCHAR);
CREATE TEMP TABLE IF NOT EXISTS draft_sieve (run INTEGER, edit BOOLEAN, block BIGINT, members UINTEGER);

INSERT INTO draft_runs FROM new_runs;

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
