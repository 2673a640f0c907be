# The parts that tine.exe needs of each library. scripts/windows-libraries runs this beside the
# unpacked sources, with PREFIX set.
CC = x86_64-w64-mingw32-gcc
AR = x86_64-w64-mingw32-ar
CFLAGS = -O1 -w -DNDEBUG -ffunction-sections -fdata-sections

LIBRARIES = sqlite3 zstd Zydis microhttpd jansson iberty utf8proc
all: $(LIBRARIES:%=$(PREFIX)/lib/lib%.a) headers

$(PREFIX)/lib/lib%.a:
	$(AR) rcs $@ $^

# It only ever fills a database in memory.
sqlite3/sqlite3.c:
	$(MAKE) -C sqlite3 -f Makefile.linux-gcc TOP=$(CURDIR)/sqlite3 sqlite3.c >/dev/null
$(PREFIX)/lib/libsqlite3.a: sqlite3/sqlite3.o
sqlite3/%.o: CPPFLAGS = $(addprefix -DSQLITE_OMIT_,LOAD_EXTENSION JSON WAL DEPRECATED SHARED_CACHE \
    DATETIME_FUNCS UTF16 TRACE AUTHORIZATION INTEGRITY_CHECK INCRBLOB EXPLAIN)

$(PREFIX)/lib/libzstd.a: $(patsubst %.c,%.o,$(wildcard $(addprefix libzstd/lib/,\
    common/*.c compress/*.c decompress/*.c)))
libzstd/%.o: CPPFLAGS = -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_NO_INLINE -DZSTD_TRACE=0
libzstd/lib/decompress/%.o libzstd/lib/common/%.o: CPPFLAGS = -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 \
    -DZSTD_TRACE=0

$(PREFIX)/lib/libZydis.a: $(patsubst %.c,%.o,$(filter-out zydis/src/Encoder%,$(wildcard zydis/src/*.c)))
zydis/%.o: CPPFLAGS = -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD -Izydis/include -Izydis/src \
    -I$(PREFIX)/include

# Its settings for Visual C++ hold for Windows at large, but for one keyword.
HTTP = $(patsubst %,libmicrohttpd/src/microhttpd/%.o,connection daemon internal memorypool \
    mhd_compat mhd_itc mhd_mono_clock mhd_send mhd_sockets mhd_str mhd_threads reason_phrase \
    response sysfdsetsize tsearch)
libmicrohttpd/MHD_config.h:
	sed -e 's/_MSC_VER/1900/; s/__forceinline/inline/; /define \(MSVC\|[BD]AUTH_SUPPORT\) /d' \
	    libmicrohttpd/w32/common/MHD_config.h >$@
$(HTTP): libmicrohttpd/MHD_config.h
$(PREFIX)/lib/libmicrohttpd.a: $(HTTP)
libmicrohttpd/%.o: CPPFLAGS = -DBUILDING_MHD_LIB -Ilibmicrohttpd -Ilibmicrohttpd/src/include

JSON = $(patsubst %.c,%.o,$(wildcard jansson/src/*.c))
jansson/src/jansson_private_config.h:
	touch $@
$(JSON): jansson/src/jansson_private_config.h
$(PREFIX)/lib/libjansson.a: $(JSON)
jansson/%.o: CPPFLAGS = -DHAVE_STDINT_H -DHAVE_ATOMIC_BUILTINS -DUSE_WINDOWS_CRYPTOAPI \
    -D__USE_MINGW_ANSI_STDIO -Ijansson/src -I$(PREFIX)/include

$(PREFIX)/lib/libiberty.a: $(patsubst %,libiberty/libiberty/%.o,cp-demangle rust-demangle safe-ctype)
libiberty/%.o: CPPFLAGS = -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -Ilibiberty/include

$(PREFIX)/lib/libutf8proc.a: utf8proc/utf8proc.o
utf8proc/%.o: CPPFLAGS = -DUTF8PROC_STATIC

headers: sqlite3/sqlite3.c
	mkdir -p $(PREFIX)/include/libiberty
	cp $(addprefix libiberty/include/,demangle.h libiberty.h ansidecl.h) $(PREFIX)/include/libiberty
	cp -r sqlite3/sqlite3.h libzstd/lib/zstd.h libzstd/lib/zstd_errors.h zydis/include/Zydis \
	    libmicrohttpd/src/include/microhttpd.h jansson/src/jansson.h utf8proc/utf8proc.h \
	    $(PREFIX)/include
