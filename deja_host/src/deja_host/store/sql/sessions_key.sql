-- For `describe`.
CREATE INDEX sessions_by_key ON sessions (session);
