-- Store one chunk of records, which come in the order of their ids.
INSERT INTO draft.records
SELECT
    rid, span, position, role,
    if(is_bulky(role), NULL, text), if(is_bulky(role), text, NULL),
    time, call_id, tool, exit_code, failed, path, new_text, length, stance,
    CASE WHEN is_speech(role) THEN md5_number_lower(text) >> 32 END
FROM new_records;
