INSERT INTO draft.touches FROM draft_touches ORDER BY name, rid;
