-- Generated from migrations/ by `make reference`. Do not edit.
--
-- Today's tables and types, in the schema hexdb. It is for reading: `hexdb init --sql` prints the
-- script that installs. Functions and triggers are in sql/, and reference.md explains the columns.
-- A load gives each map a partition of cells, edges and corners, with indexes of its own.

CREATE TABLE cells (
    map text NOT NULL,
    id bigint NOT NULL,
    sides smallint NOT NULL,
    is_border boolean NOT NULL,
    area_m2 double precision NOT NULL,
    center geometry(Point) NOT NULL,
    geom geometry NOT NULL,
    elevation_m real,
    elevation_min_m real,
    elevation_max_m real,
    land_fraction real,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);

CREATE TABLE coast_blocks (
    build bigint NOT NULL,
    medium text NOT NULL,
    block bigint NOT NULL,
    shores integer[] NOT NULL,
    narrows smallint[] NOT NULL,
    narrow_edges bigint[] NOT NULL,
    narrow_costs double precision[] NOT NULL,
    keys bigint[] NOT NULL,
    cells bigint[] NOT NULL,
    xyz double precision[] NOT NULL,
    exits integer[] NOT NULL,
    tails integer[] NOT NULL,
    heads bigint[] NOT NULL,
    head_cells bigint[] NOT NULL,
    PRIMARY KEY (build, medium, block)
);

CREATE TABLE coast_cells (
    build bigint NOT NULL,
    cell bigint NOT NULL,
    frame double precision[] NOT NULL,
    center_run smallint NOT NULL,
    rows smallint[] NOT NULL,
    starts smallint[] NOT NULL,
    ends smallint[] NOT NULL,
    patches smallint[] NOT NULL,
    parents smallint[] NOT NULL,
    near_patches smallint[] NOT NULL,
    far_cells bigint[] NOT NULL,
    far_patches smallint[] NOT NULL,
    PRIMARY KEY (build, cell)
);

CREATE TABLE corners (
    map text NOT NULL,
    id bigint NOT NULL,
    elevation_m real,
    geom geometry(Point) NOT NULL,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);

CREATE TABLE cost_blocks (
    build bigint NOT NULL,
    profile text NOT NULL,
    block bigint NOT NULL,
    min_rate double precision NOT NULL,
    costs double precision[] NOT NULL,
    slice timestamp with time zone NOT NULL DEFAULT '-infinity'::timestamp with time zone,
    PRIMARY KEY (build, profile, slice, block)
);

CREATE TABLE door_rates (
    map text NOT NULL,
    profile text NOT NULL,
    rate double precision NOT NULL,
    PRIMARY KEY (map, profile, rate),
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name) ON DELETE CASCADE
);

CREATE TABLE edges (
    map text NOT NULL,
    id bigint NOT NULL,
    cell_a bigint NOT NULL,
    cell_b bigint NOT NULL,
    corner_a bigint NOT NULL,
    corner_b bigint NOT NULL,
    distance_m double precision NOT NULL,
    by_land boolean NOT NULL,
    by_water boolean NOT NULL,
    geom geometry NOT NULL,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);

CREATE TABLE graph_blocks (
    build bigint NOT NULL,
    block bigint NOT NULL,
    size integer NOT NULL,
    ids bigint[] NOT NULL,
    neighbors smallint[],
    edges smallint[],
    xyz double precision[],
    patches double precision[] NOT NULL,
    links_of bigint,
    box box,
    has_border boolean,
    flags smallint[],
    elevation_m real[],
    elevation_min_m real[],
    elevation_max_m real[],
    land_fraction real[],
    corner_elevation_m real[],
    rim_corners bigint[],
    PRIMARY KEY (build, block)
);
CREATE INDEX graph_blocks_border_idx ON graph_blocks USING btree (build) WHERE has_border;
CREATE INDEX graph_blocks_box_idx ON graph_blocks USING gist (box) WHERE box IS NOT NULL;

CREATE TABLE index_undercuts (
    index bigint NOT NULL,
    scenario text NOT NULL,
    mark bigint NOT NULL,
    changed_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (index, scenario, mark, changed_by),
    FOREIGN KEY (index) REFERENCES profile_indexes(id) ON DELETE CASCADE
);

CREATE TABLE landmark_blocks (
    index bigint NOT NULL,
    block bigint NOT NULL,
    landmark integer NOT NULL,
    distances integer[] NOT NULL,
    PRIMARY KEY (index, block, landmark),
    FOREIGN KEY (index) REFERENCES profile_indexes(id) ON DELETE CASCADE
);

CREATE TABLE layer_blocks (
    map text NOT NULL,
    layer text NOT NULL,
    slice timestamp with time zone NOT NULL,
    block bigint NOT NULL,
    numbers double precision[] NOT NULL,
    PRIMARY KEY (map, layer, slice, block),
    FOREIGN KEY (map, layer) REFERENCES layers(map, name) ON DELETE CASCADE
);

CREATE TABLE layer_values (
    map text NOT NULL,
    layer text NOT NULL,
    part bigint NOT NULL,
    time timestamp with time zone,
    value double precision,
    UNIQUE NULLS NOT DISTINCT (map, layer, "time", part),
    FOREIGN KEY (map, layer) REFERENCES layers(map, name) ON DELETE CASCADE,
    CHECK (value > '-Infinity'::double precision AND value < 'Infinity'::double precision)
);

CREATE TABLE layers (
    map text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL DEFAULT 'cell'::text,
    classes text[],
    latest_time timestamp with time zone,
    sources jsonb NOT NULL DEFAULT '[]'::jsonb,
    options jsonb NOT NULL DEFAULT '{}'::jsonb,
    updated_at timestamp with time zone NOT NULL DEFAULT now(),
    value_unit text,
    PRIMARY KEY (map, name),
    FOREIGN KEY (map) REFERENCES maps(name) ON DELETE CASCADE,
    CHECK (kind = ANY (ARRAY['cell'::text, 'edge'::text, 'corner'::text]))
);

CREATE TABLE maps (
    name text NOT NULL,
    shape text NOT NULL,
    frequency integer,
    projection text,
    srid integer NOT NULL,
    crs text,
    radius_m double precision,
    side double precision,
    origin_x double precision,
    origin_y double precision,
    meters_per_unit double precision,
    spacing_m double precision NOT NULL,
    region jsonb,
    terrain jsonb NOT NULL,
    cell_count bigint NOT NULL,
    loaded_at timestamp with time zone NOT NULL DEFAULT now(),
    partition integer NOT NULL,
    build bigint NOT NULL,
    storage text NOT NULL DEFAULT 'tables'::text,
    PRIMARY KEY (name),
    UNIQUE (partition),
    CHECK (name ~ '^[a-z][a-z0-9_]{0,39}$'::text),
    CHECK (storage = ANY (ARRAY['tables'::text, 'packed'::text]))
);

CREATE TABLE mark_effects (
    map text NOT NULL,
    part bigint NOT NULL,
    scenario text NOT NULL,
    profile text NOT NULL,
    wall bigint,
    door bigint,
    closed_sides bigint,
    is_closed_from_a boolean,
    is_closed_from_b boolean,
    factor double precision,
    cells bigint[],
    segments _segment[],
    PRIMARY KEY (map, part, scenario, profile)
);
CREATE INDEX mark_effects_cells_idx ON mark_effects USING gin (cells) WITH (fastupdate=off) WHERE cells IS NOT NULL;
CREATE INDEX mark_effects_factor_idx ON mark_effects USING btree (map COLLATE "C", scenario COLLATE "C", profile COLLATE "C", factor);

CREATE TABLE marks (
    id bigint NOT NULL GENERATED BY DEFAULT AS IDENTITY,
    map text NOT NULL,
    part bigint NOT NULL,
    kind text NOT NULL,
    value double precision,
    profile text,
    scenario text,
    label text,
    PRIMARY KEY (id),
    FOREIGN KEY (map) REFERENCES maps(name) ON DELETE CASCADE,
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name)
);
CREATE INDEX marks_part_idx ON marks USING btree (map, part);

CREATE TABLE profile_indexes (
    id bigint NOT NULL GENERATED BY DEFAULT AS IDENTITY,
    map text NOT NULL,
    profile text NOT NULL,
    landmarks integer NOT NULL,
    last_mark bigint NOT NULL,
    quantum double precision,
    is_symmetric boolean,
    checksum bigint,
    PRIMARY KEY (id),
    UNIQUE (map, profile),
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name) ON DELETE CASCADE
);

CREATE TABLE profile_slices (
    map text NOT NULL,
    profile text NOT NULL,
    slice timestamp with time zone NOT NULL,
    layer_times jsonb NOT NULL,
    min_rate double precision,
    PRIMARY KEY (map, profile, slice),
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name) ON DELETE CASCADE
);

CREATE TABLE profiles (
    map text NOT NULL,
    name text NOT NULL,
    cost text NOT NULL,
    passable text NOT NULL,
    is_built_in boolean NOT NULL DEFAULT false,
    inputs text[] NOT NULL,
    min_rate double precision,
    cost_sql text NOT NULL,
    passable_sql text NOT NULL,
    unit text,
    base text,
    factor_sql text,
    own_passable_sql text,
    timed boolean NOT NULL DEFAULT false,
    medium text,
    PRIMARY KEY (map, name),
    FOREIGN KEY (map) REFERENCES maps(name) ON DELETE CASCADE,
    FOREIGN KEY (map, base) REFERENCES profiles(map, name)
);

CREATE TABLE road_pieces (
    road bigint NOT NULL,
    number bigint NOT NULL,
    block bigint NOT NULL,
    cost_per_m double precision NOT NULL,
    a_key bigint NOT NULL,
    a_cell bigint NOT NULL,
    a_x double precision NOT NULL,
    a_y double precision NOT NULL,
    a_z double precision NOT NULL,
    b_key bigint NOT NULL,
    b_cell bigint NOT NULL,
    b_x double precision NOT NULL,
    b_y double precision NOT NULL,
    b_z double precision NOT NULL,
    a_is_access boolean NOT NULL,
    b_is_access boolean NOT NULL,
    is_one_way boolean NOT NULL,
    map text NOT NULL,
    profile text NOT NULL,
    scenario text,
    PRIMARY KEY (road, number, block)
);
CREATE INDEX road_pieces_block_idx ON road_pieces USING btree (map, profile, block);

CREATE TABLE roads (
    id bigint NOT NULL,
    map text NOT NULL,
    profile text NOT NULL,
    geom geometry NOT NULL,
    speed_kmh double precision,
    cost_per_m double precision NOT NULL,
    one_way boolean NOT NULL DEFAULT false,
    access text NOT NULL DEFAULT 'anywhere'::text,
    scenario text,
    label text,
    PRIMARY KEY (id),
    FOREIGN KEY (map) REFERENCES maps(name) ON DELETE CASCADE,
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name)
);
CREATE INDEX roads_rate_idx ON roads USING btree (map, profile, COALESCE(scenario, ''::text), cost_per_m);

CREATE TABLE schema_revision (
    version_num character varying(32) NOT NULL,
    PRIMARY KEY (version_num)
);

CREATE TABLE stale_profiles (
    map text NOT NULL,
    profile text NOT NULL,
    changed_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
    blocks int8multirange NOT NULL DEFAULT '{(,)}'::int8multirange,
    layer_times jsonb NOT NULL DEFAULT '{}'::jsonb,
    PRIMARY KEY (map, profile, changed_by, layer_times),
    FOREIGN KEY (map, profile) REFERENCES profiles(map, name) ON DELETE CASCADE
);

CREATE TABLE wall_lines (
    mark bigint NOT NULL,
    segments _segment[] NOT NULL,
    PRIMARY KEY (mark)
);

CREATE TYPE _anchor AS (
    cell bigint,
    snap_m double precision,
    point geometry
);

CREATE DOMAIN _any_grid AS grid;

CREATE TYPE _block AS (
    size integer,
    ids bigint[],
    neighbors smallint[],
    edges smallint[],
    xyz double precision[],
    costs double precision[],
    shores integer[]
);

CREATE DOMAIN _coordinate AS double precision;

CREATE TYPE _distances AS (
    quanta integer[]
);

CREATE DOMAIN _ewkb AS bytea;

CREATE TYPE _graph AS (
    map text,
    build bigint,
    profile text,
    scenarios text[],
    network text,
    is_plane boolean,
    scale_m double precision,
    rate double precision,
    terrain_rate double precision,
    has_marks boolean,
    wall_cost double precision,
    is_backward boolean,
    is_walk boolean,
    priced_end text,
    needs_review boolean,
    has_roads boolean,
    avoided_area geometry,
    avoided_edges bigint[],
    avoided_walls _wall[],
    pieces _piece[],
    piece_blocks bigint[],
    slice timestamp with time zone,
    slices timestamp with time zone[],
    slice_starts double precision[],
    met_blocks bigint[],
    met_costs double precision[],
    guide _guide,
    last_mark bigint,
    quantum double precision,
    coast text
);

CREATE TYPE _ground_block AS (
    size integer,
    ids bigint[],
    neighbors smallint[],
    xyz double precision[],
    costs double precision[],
    lengths double precision[],
    rises double precision[],
    out_rates double precision[],
    in_rates double precision[],
    outs double precision[],
    ins double precision[],
    nexts integer[],
    base_lengths double precision[],
    triangle_rates double precision[],
    corner_rates double precision[],
    shores integer[]
);

CREATE TYPE _guide AS (
    index bigint,
    quantum double precision,
    landmarks bigint[],
    signs integer[],
    goals integer[]
);

CREATE DOMAIN _id AS bigint;

CREATE TYPE _location AS (
    slot integer,
    row_no integer,
    waypoint integer,
    cell bigint,
    key bigint,
    point _vector
);

CREATE TYPE _piece AS (
    road bigint,
    cost_per_m double precision,
    is_one_way boolean,
    is_permanent boolean,
    a _waypoint,
    b _waypoint
);

CREATE TYPE _position AS (
    diamond integer,
    x integer,
    y integer
);

CREATE TYPE _segment AS (
    wall bigint,
    a _vector,
    b _vector
);

CREATE TYPE _spot AS (
    diamond integer,
    x double precision,
    y double precision
);

CREATE TYPE _station AS (
    x double precision,
    y double precision,
    z double precision,
    cell bigint,
    ceiling double precision
);

CREATE TYPE _vector AS (
    x double precision,
    y double precision,
    z double precision
);

CREATE TYPE _wall AS (
    edge bigint,
    cells bigint[],
    segments _segment[]
);

CREATE TYPE _waypoint AS (
    key bigint,
    cell bigint,
    point _vector,
    may_leave boolean,
    may_enter boolean
);

CREATE TYPE _waypoints AS (
    keys bigint[],
    cells bigint[],
    xyz double precision[],
    exits integer[],
    entries integer[],
    tails integer[],
    heads bigint[],
    head_cells bigint[],
    roads bigint[],
    rates double precision[]
);

CREATE TYPE axial_coordinates AS (
    q integer,
    r integer
);

CREATE TYPE cell_share AS (
    cell bigint,
    share double precision
);

CREATE TYPE component_cell AS (
    cell bigint,
    component bigint
);

CREATE TYPE corridor_cell AS (
    cell bigint,
    cost double precision
);

CREATE TYPE cost_band AS (
    min_cost double precision,
    max_cost double precision,
    cell_count bigint,
    geom geometry
);

CREATE TYPE disk_cell AS (
    cell bigint,
    steps integer
);

CREATE TYPE grid AS (
    shape text,
    frequency integer,
    projection text,
    radius_m double precision,
    srid integer,
    side double precision,
    origin_x double precision,
    origin_y double precision,
    meters_per_unit double precision
);

CREATE TYPE journey AS (
    status text,
    cost double precision,
    unit text,
    length_m double precision,
    snap_m double precision,
    arrive_at timestamp with time zone,
    roads text[],
    cells bigint[],
    geom geometry
);

CREATE TYPE matrix_entry AS (
    source bigint,
    target bigint,
    cost double precision,
    length_m double precision
);

CREATE TYPE neighbor AS (
    cell bigint,
    edge bigint,
    bearing double precision,
    compass text,
    distance_m double precision
);

CREATE TYPE path_step AS (
    seq integer,
    cell bigint,
    edge bigint,
    cost double precision,
    agg_cost double precision
);

CREATE TYPE pgr_edge AS (
    id bigint,
    source bigint,
    target bigint,
    cost double precision,
    reverse_cost double precision
);

CREATE TYPE reached_cell AS (
    cell bigint,
    cost double precision,
    source bigint,
    previous bigint
);

CREATE TYPE route_leg AS (
    leg integer,
    status text,
    cost double precision,
    length_m double precision,
    snap_m double precision,
    cells bigint[],
    geom geometry
);

CREATE TYPE route_result AS (
    status text,
    cost double precision,
    length_m double precision,
    snap_m double precision,
    cells bigint[],
    geom geometry
);

CREATE TYPE sixfold_coordinates AS (
    x integer,
    y integer
);

CREATE TYPE surface_cell AS (
    cell bigint,
    cost double precision,
    source_index integer
);

CREATE TYPE travel_entry AS (
    source_index integer,
    target_index integer,
    status text,
    cost double precision,
    length_m double precision
);

CREATE TYPE zonal_result AS (
    area_m2 double precision,
    sum double precision,
    mean double precision,
    min double precision,
    max double precision,
    majority double precision
);
