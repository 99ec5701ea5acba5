INSERT INTO draft.errors FROM draft_errors ORDER BY signature, rid;
