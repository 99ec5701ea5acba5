-- What the full-text extension is to index, and in which batch. A passage's number is its row's.
CREATE TEMP TABLE IF NOT EXISTS draft_passages (
    batch INTEGER, rid BIGINT, role UTINYINT, length INTEGER, stance UTINYINT, terms VARCHAR
);

INSERT INTO draft_passages SELECT $batch, * REPLACE (role_number(role) AS role) FROM new_passages;
