-- Every session. The columns vary by version.
SELECT * FROM sessions;
