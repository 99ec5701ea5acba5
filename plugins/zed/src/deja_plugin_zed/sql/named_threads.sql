-- Some threads without their documents.
SELECT {columns}, length(data) AS size FROM threads
WHERE id IN (SELECT value FROM json_each(:ids))
ORDER BY rowid;
