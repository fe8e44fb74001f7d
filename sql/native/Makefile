# hexdb_native, for PostgreSQL 15 to 18:  make && sudo make install
# `hexdb native install` makes the same files without make.

PG_CONFIG ?= pg_config

# The version is a checksum of the source, so the kernels always match the SQL they came with.
# It is in the library's name too, so databases on different versions can share a server.
SOURCE := $(sort $(wildcard core/*.[ch] pg/*.[ch] pg/*.sql))
CHECKSUM := $(shell cat $(SOURCE) | (sha256sum || shasum -a 256) 2>/dev/null | cut -c1-12)

MODULE_big = hexdb_native_$(CHECKSUM)
OBJS = $(patsubst %.c,%.o,$(filter %.c,$(SOURCE)))
MODULEDIR = extension
DATA_built = build/hexdb_native.control build/hexdb_native--$(CHECKSUM).sql
EXTRA_CLEAN = build hexdb_native_*.so hexdb_native_*.dylib

PG_CPPFLAGS = -idirafter pg/compat
# Fused multiply-adds would round differently from PL/pgSQL.
PG_CFLAGS = -O3 -ffp-contract=off -fno-math-errno -Wno-declaration-after-statement
ifeq ($(shell uname -s),Linux)
# A session that outlives an upgrade holds two versions, and each must call its own code.
SHLIB_LINK = -Wl,-Bsymbolic -lm
endif

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(filter %.h,$(SOURCE))

build/hexdb_native.control: hexdb_native.control.in $(SOURCE)
	mkdir -p build
	sed 's/@VERSION@/$(CHECKSUM)/' $< > $@

build/hexdb_native--$(CHECKSUM).sql: $(filter %.sql,$(SOURCE))
	mkdir -p build
	sed 's|MODULE_PATHNAME|$(MODULE_big)|' $^ > $@
