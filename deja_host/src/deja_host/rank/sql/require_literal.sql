-- A turn that has the parts of an identifier, path or flag, but not the thing as typed, is no exact match.
UPDATE turns SET level = 1
WHERE level = 0
    AND rid NOT IN (SELECT rid FROM texts WHERE regexp_matches(strip_accents(text), strip_accents($pattern), 'i'));
