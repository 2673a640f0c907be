// The container that a PDB is: numbered streams, each scattered over blocks of one size.
#ifndef TINE_BINARY_PDB_MSF_H
#define TINE_BINARY_PDB_MSF_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"

typedef struct {
    const uint8_t *blocks; // Their numbers, in the directory.
    uint32_t size;
    tine_bytes contents; // Once it has been read.
} tine_msf_stream;

typedef struct {
    tine_bytes file;
    uint32_t block_size;
    TINE_VEC(tine_msf_stream) streams;
    bool is_damaged; // A stream that was asked for lies outside the file.
    tine_arena arena;
} tine_msf;

// Borrows `file`. Release *msf whatever this returns.
bool tine_msf_open(tine_msf *msf, tine_bytes file);
void tine_msf_release(tine_msf *msf);

// Empty if there is no such stream. It lasts as long as `msf`.
tine_bytes tine_msf_read(tine_msf *msf, uint32_t number);

#endif
