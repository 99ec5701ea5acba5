SET VARIABLE omitted_roles = $omitted::VARCHAR[];
