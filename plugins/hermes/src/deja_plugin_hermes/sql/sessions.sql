-- Which columns there are depends on the version.
SELECT {columns} FROM sessions;
