SELECT count(*) > count(DISTINCT native_id) AS found FROM stored_sessions WHERE records > 0 AND native_id IN (FROM changed_ids);
