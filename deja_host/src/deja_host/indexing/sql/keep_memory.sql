-- By default DuckDB hands memory back after each large statement, and the next must fault it in again.
SET allocator_flush_threshold = '1GB';
SET allocator_bulk_deallocation_flush_threshold = '1GB';
-- It would also gather five row groups of text before it compresses the first.
SET write_buffer_row_group_count = 1;
