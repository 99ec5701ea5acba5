CREATE TABLE draft.summaries AS FROM summarise('draft.records') ORDER BY span;
