COMMENT ON TYPE hexdb.cell_share IS 'A cell, and how much of it or of another counts.';
COMMENT ON COLUMN hexdb.cell_share.cell IS 'The cell.';
COMMENT ON COLUMN hexdb.cell_share.share IS 'A share of a cell''s area: above 0, and at most 1.';
