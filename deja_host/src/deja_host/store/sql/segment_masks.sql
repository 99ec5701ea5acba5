-- One row for each secret that redaction has masked in a chunk.
INSERT INTO draft.masks
SELECT
    rid, span, role, position, epoch_ms(time),
    unnest(regexp_extract_all(concat_ws(' ', text, new_text), '\[redacted:([a-z0-9][a-z0-9-]*)\]', 1))
FROM new_work;
