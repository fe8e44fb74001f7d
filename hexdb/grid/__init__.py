"""Pure geometry: lattices, solids, projections, polygons and search. Knows no database."""
