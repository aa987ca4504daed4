package io.headrace.cli.load;

import io.headrace.lease.Microshard;
import java.util.ArrayList;
import java.util.List;

/**
 * Cuts files into shards where they can be opened, and never through a group. The cuts depend on the files' contents and the size
 * of a group alone, so every peer makes the same.
 */
final class Shards {
    private static final int WANTED_SHARDS = 64;
    private static final long MIN_BYTES = 4 << 10;
    private static final long MAX_BYTES = 8 << 20;

    /** A shard's lines in one file. */
    record Piece(Source file, long offset, long linesBefore, long bytes) {}

    /** Its index counts lines that are not blank, through all the files. */
    record Shard(long firstIndex, List<Piece> pieces) {
        long bytes() {
            return pieces.stream().mapToLong(Piece::bytes).sum();
        }

        private void append(Piece piece) {
            if (pieces.isEmpty() || piece.offset == 0) {
                pieces.add(piece);
            } else {
                Piece last = pieces.removeLast();
                pieces.add(new Piece(last.file, last.offset, last.linesBefore, last.bytes + piece.bytes));
            }
        }
    }

    private final long targetBytes;
    private final List<Shard> shards = new ArrayList<>();
    private long lastShardBytes;
    private long index;
    private long offset;
    private long linesBefore;

    Shards(long totalBytes) {
        targetBytes = Math.clamp(totalBytes / WANTED_SHARDS, MIN_BYTES, MAX_BYTES);
    }

    /** To be shown each line of the file. Files must come in order. */
    Survey.Onlooker cutterOf(Source file) {
        offset = 0;
        linesBefore = 0;
        return (lines, firstOfGroup) -> {
            add(
                    new Piece(file, offset, linesBefore, lines.position() - offset),
                    firstOfGroup,
                    offset == 0 || file.canBeCut(lines));
            offset = lines.position();
            linesBefore = lines.number();
        };
    }

    /** Each one's ordinal is its index. */
    List<Microshard> list() {
        List<Microshard> list = new ArrayList<>();
        for (Shard shard : shards) {
            list.add(new Microshard("shard " + list.size(), list.size(), 0, 0, shard.bytes()));
        }
        return list;
    }

    Shard get(Microshard shard) {
        return shards.get((int) shard.ordinal());
    }

    private void add(Piece line, long firstOfGroup, boolean canBeCut) {
        if (shards.isEmpty() || (canBeCut && lastShardBytes >= targetBytes && firstOfGroup >= index)) {
            shards.add(new Shard(index, new ArrayList<>()));
            lastShardBytes = 0;
        }
        // A cut that proves to lie within this line's group is undone.
        while (shards.getLast().firstIndex > firstOfGroup) {
            Shard joined = shards.removeLast();
            joined.pieces.forEach(shards.getLast()::append);
            lastShardBytes = shards.getLast().bytes();
        }
        shards.getLast().append(line);
        lastShardBytes += line.bytes;
        index++;
    }
}
