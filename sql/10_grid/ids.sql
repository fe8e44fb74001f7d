-- The bits of an ID. This is a stored format: see docs/formats.md. It mirrors hexdb/grid/ids.py.

CREATE OR REPLACE FUNCTION hexdb._kind(id bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ('{cell, edge, edge, edge, corner, corner}'::text[])[(id & 7) + 1]
$$;

-- How many bits hold a rhombus's i or j.
CREATE OR REPLACE FUNCTION hexdb._bits(frequency integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ceil(ln(frequency - 0.25::float8) / ln(2::float8))::integer
$$;

-- Up to 25 bits, moved to the even places.
CREATE OR REPLACE FUNCTION hexdb._spread(bits integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (hexdb._spread_bytes())[bits & 255]
        | ((hexdb._spread_bytes())[(bits >> 8) & 255]::bigint << 16)
        | ((hexdb._spread_bytes())[(bits >> 16) & 255]::bigint << 32)
        | ((bits >> 24)::bigint << 48)
$$;

-- The even bits of 50, moved together.
CREATE OR REPLACE FUNCTION hexdb._squeeze(bits bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (hexdb._squeezed_bytes())[bits & 255]
        | ((hexdb._squeezed_bytes())[(bits >> 8) & 255] << 4)
        | ((hexdb._squeezed_bytes())[(bits >> 16) & 255] << 8)
        | ((hexdb._squeezed_bytes())[(bits >> 24) & 255] << 12)
        | ((hexdb._squeezed_bytes())[(bits >> 32) & 255] << 16)
        | ((hexdb._squeezed_bytes())[(bits >> 40) & 255] << 20)
        | (((bits >> 48) & 1)::integer << 24)
$$;

-- The cell that owns a solid's rhombus.
CREATE OR REPLACE FUNCTION hexdb._join(bits integer, diamond integer, i integer, j integer)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (((diamond + 1)::bigint << 2 * bits) | hexdb._spread(i) | (hexdb._spread(j) << 1)) << 3
$$;

-- The plane numbers its rhombi in base -2, which these digits turn to and from base 2.
CREATE OR REPLACE FUNCTION hexdb._negative_digits() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT x'AAAAAA'::integer $$;

CREATE OR REPLACE FUNCTION hexdb._first_plane_id() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 1::bigint << 15 $$;

-- How many steps from its origin the plane's IDs go.
CREATE OR REPLACE FUNCTION hexdb._plane_reach() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 11000000 $$;

-- Blocks: 16 × 16 cells whose IDs run on from each other, with the edges and corners that they own.
-- The planner inlines these functions, so they cost no more than the numbers would.

-- How many bits number the cells of a block.
CREATE OR REPLACE FUNCTION hexdb._block_bits() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 8 $$;

-- The most cells that a block holds.
CREATE OR REPLACE FUNCTION hexdb._block_cells() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 1 << hexdb._block_bits() $$;

-- The block that holds a part.
CREATE OR REPLACE FUNCTION hexdb._block_of(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT id >> (hexdb._block_bits() + 3) $$;

-- The lowest ID in a block.
CREATE OR REPLACE FUNCTION hexdb._block_start(block bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT block << (hexdb._block_bits() + 3) $$;

-- Which cell of its block this is, from 0.
CREATE OR REPLACE FUNCTION hexdb._index_in_block(cell bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ((cell >> 3) & (hexdb._block_cells() - 1))::integer
$$;
