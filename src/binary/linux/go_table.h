// The table of functions that Go's runtime needs, and so keeps in a stripped program.
#ifndef TINE_BINARY_LINUX_GO_TABLE_H
#define TINE_BINARY_LINUX_GO_TABLE_H

#include "binary/linux/elf_symbols.h"

// Adds them as symbols. False unless the file has the table, in the form of Go 1.18 or later.
bool tine_go_table_add(tine_elf_symbols *symbols, tine_elf *elf);

#endif
