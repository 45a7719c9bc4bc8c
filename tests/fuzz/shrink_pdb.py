"""shrink_pdb.py IN OUT: the same streams in blocks of 512 bytes, so that a fuzzer wastes less on padding."""
import struct
import sys

data = open(sys.argv[1], "rb").read()
size, _, _, directory_size, _, map_block = struct.unpack_from("<6I", data, 32)


def gather(table, at, length):
    blocks = struct.unpack_from(f"<{-(-length // size)}I", table, at)
    return b"".join(data[block * size:][:size] for block in blocks)[:length], at + 4 * len(blocks)


directory, _ = gather(data, map_block * size, directory_size)
count, = struct.unpack_from("<I", directory)
output = bytearray(512)


def place(stream):
    first = len(output) // 512
    output.extend(stream + bytes(-len(stream) % 512))
    return b"".join(struct.pack("<I", block) for block in range(first, len(output) // 512))


position = 4 + 4 * count
new_directory = directory[:position]
for length in struct.unpack_from(f"<{count}I", directory, 4):
    stream, position = gather(directory, position, 0 if length == 0xffffffff else length)
    new_directory += place(stream)
place(place(new_directory))
output[:56] = data[:32] + struct.pack("<6I", 512, 1, len(output) // 512, len(new_directory), 0, len(output) // 512 - 1)
open(sys.argv[2], "wb").write(output)
