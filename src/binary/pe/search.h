// Finds a PE module's binary and PDB, and notes each place tried. No file of another build is used.
#ifndef TINE_BINARY_PE_SEARCH_H
#define TINE_BINARY_PE_SEARCH_H

#include "base/strings.h"
#include "binary/binary.h"
#include "binary/pdb/pdb.h"

// A zeroed one has found nothing.
typedef struct {
    tine_pe_identity identity; // The module's, and then its binary's.
    const char *binary_path;
    tine_pe *pe;
    tine_pdb *pdb;
    enum tine_file_outcome pdb_outcome; // What `pdb` lacks, if anything.
    bool has_pdb_name;                  // There is a PDB to look for.
    tine_places places;

    tine_bytes pe_file, pdb_file;
    tine_strings strings;
} tine_pe_files;

void tine_pe_files_find_binary(tine_pe_files *files, tine_finder *finder,
                               const tine_binary_request *request);
// After the above. It takes the first PDB that has lines, or else the first of the right build.
void tine_pe_files_find_pdb(tine_pe_files *files, tine_finder *finder,
                            const tine_binary_request *request);
void tine_pe_files_release(tine_pe_files *files);

#endif
