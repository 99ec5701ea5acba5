-- What decides whether a source must be read again. A null harness says that no source has that key any more.
SELECT harness, source, stamp, reader, if(error = '', NULL, read_at) AS failed_at
FROM changed_sources LEFT JOIN sources USING (source);
