"""A hexagonal grid of the real planet in PostGIS."""
