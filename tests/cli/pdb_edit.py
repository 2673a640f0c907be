"""Rewrites a PDB into the forms that only Microsoft's tools produce."""

import struct

INFO, DBI = 1, 3
FPO, TO_LINKED, FROM_LINKED, SECTIONS, FRAME_DATA, LINKED_SECTIONS = 0, 3, 4, 5, 9, 10


def words(data):
    return [word for (word,) in struct.iter_unpack("<I", data)]


def packed(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


class Pdb:
    def __init__(self, path):
        self.path, data = path, path.read_bytes()
        self.magic = data[:32]
        block, _, _, directory_size, _, top = words(data[32:56])

        def read(numbers, size):
            blocks = (next(numbers) for _ in range(-(-size // block)))
            return bytearray(b"".join(data[n * block:(n + 1) * block] for n in blocks)[:size])

        directory = iter(words(read(iter(words(data[top * block:][:block])), directory_size)))
        sizes = [next(directory) % 0xFFFFFFFF for _ in range(next(directory))]
        self.streams = [read(directory, size) for size in sizes]

    def write(self, block=4096):
        """Each stream's blocks go in backwards, so that none is in one piece."""
        blocks = [b""] * 3

        def store(data):
            starts = range(0, len(data), block)
            blocks.extend(data[at:at + block] for at in reversed(starts))
            return [len(blocks) - 1 - index for index in range(len(starts))]

        places = [number for stream in self.streams for number in store(stream)]
        directory = packed([len(self.streams), *map(len, self.streams), *places])
        (top,) = store(packed(store(directory)))
        blocks[0] = self.magic + packed([block, 1, len(blocks), len(directory), 0, top])
        self.path.write_bytes(b"".join(data.ljust(block, b"\0") for data in blocks))

    def modules(self):
        """The place in the DBI stream of each module's record."""
        dbi, at = self.streams[DBI], 64
        while at < 64 + words(dbi[24:28])[0]:
            yield at
            at = dbi.index(0, dbi.index(0, at + 64) + 1) + 4 & ~3

    def strip(self):
        """Leaves the public symbols, as /PDBSTRIPPED does."""
        for at in self.modules():
            self.streams[DBI][at + 34:at + 48] = b"\xff\xff" + bytes(12)
        return self

    def mark_fastlink(self):
        self.streams[INFO] += b"MINI"
        return self

    def optional_place(self, which):
        return len(self.streams[DBI]) - words(self.streams[DBI][48:52])[0] + 2 * which

    def optional(self, which):
        (number,) = struct.unpack_from("<H", self.streams[DBI], self.optional_place(which))
        return self.streams[number]

    def set_optional(self, which, data):
        struct.pack_into("<H", self.streams[DBI], self.optional_place(which), len(self.streams))
        self.streams.append(data)
        return self

    def rearrange(self, moves):
        """`moves` holds (RVA as linked, RVA now, size), and covers the code without gaps."""
        for which, key in ((FROM_LINKED, 0), (TO_LINKED, 1)):
            pairs = sorted((move[key], move[1 - key]) for move in moves)
            end = max(move[key] + move[2] for move in moves)
            self.set_optional(which, packed([rva for pair in [*pairs, (end, 0)] for rva in pair]))
        return self.set_optional(LINKED_SECTIONS, self.optional(SECTIONS))

    def add_symbol(self, module, kind, body):
        """Appends a record to the symbols of the module with that index."""
        at = list(self.modules())[module]
        number, size = struct.unpack_from("<HI", self.streams[DBI], at + 34)
        record = struct.pack("<HH", len(body) + 2, kind) + body
        self.streams[number][size:size] = record
        struct.pack_into("<I", self.streams[DBI], at + 36, size + len(record))
        return self
