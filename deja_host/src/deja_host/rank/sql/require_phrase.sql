-- Keep the turns that hold a phrase.
DELETE FROM turns
WHERE rid NOT IN (SELECT rid FROM texts WHERE regexp_matches(strip_accents(text), strip_accents($pattern), 'i'));
