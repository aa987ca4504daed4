package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.cli.console.Inputs;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Moves lines into a store. Files are checked whole before anything is put; a pipe is loaded up to a bad line. */
final class Loader {
    private static final int JUDGED_LINES = 10_000;
    private static final long JUDGED_BYTES = 256 << 20;
    private static final Duration JUDGING_WAIT = Duration.ofSeconds(5);
    private static final Duration CHUNK_WAIT = Duration.ofMillis(10);
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
    /** The two bytes of "1," become an int64. */
    private static final int MOST_BYTES_PER_BYTE = 4;

    private final Schema schema;
    private final Putter putter;
    private final long memoryBytes;
    private final @Nullable GroupBy rule;
    private final @Nullable GroupCheck groupCheck;
    private final Unreachable unreachable;
    private final Chunk chunk;
    private final Survey survey;
    private @Nullable Groups groups;

    Loader(Client client, Placement placement, @Nullable String groupBy) {
        schema = new Schema(client);
        putter = new Putter(client, placement.upserts());
        memoryBytes = client.spec().memoryBytes();
        rule = groupBy == null ? null : GroupBy.of(groupBy, client.spec(), placement.partition());
        groupCheck = rule == null ? null : new GroupCheck(rule, client.spec().capacity());
        unreachable = new Unreachable(client.spec(), placement.partition(), schema);
        chunk = new Chunk(client.spec(), schema, placement, putter, unreachable);
        survey = new Survey(schema, placement, groupCheck);
    }

    Survey survey() {
        return survey;
    }

    Unreachable unreachable() {
        return unreachable;
    }

    long loadedSamples() {
        return putter.count();
    }

    void loadAll(List<Source> sources) throws IOException {
        List<Source> files = sources.stream().filter(Source::isFile).toList();
        long fileBytes = files.stream().mapToLong(Source::bytes).sum();
        try (Progress progress = new Progress("checking", fileBytes)) {
            for (Source file : files) {
                survey.read(file, progress);
            }
        }
        requireLinesFit(files);
        groups = rule == null
                ? null
                : new Groups(rule, ThreadLocalRandom.current().nextLong(), 0, false);
        try (Progress progress =
                new Progress("loading", files.size() == sources.size() ? fileBytes : Progress.UNKNOWN)) {
            for (Source source : sources) {
                if (source.isFile()) {
                    try (Rows lines = source.openAt(0, 0)) {
                        load(lines, Long.MAX_VALUE, progress, null);
                    }
                } else {
                    loadPipe(source.name(), progress);
                }
            }
        }
        if (groups != null) {
            groups.warnOfShortGroups();
        }
    }

    /** Ends the survey of files that will be loaded in shards. */
    void prepareShards(List<Source> files) throws IOException {
        requireLinesFit(files);
        if (groupCheck != null) {
            groupCheck.warnOfShortGroups();
        } else if (schema.notes().hasSeenGroups()) {
            throw new BadInputException(
                    "these lines have groups, which shards would cut through: add --group-by '" + Notation.GROUP + "'");
        }
    }

    /** Loads what is left of a shard. The same origin gives each line the same group, whoever loads it. */
    void loadShard(Shards.Shard shard, ShardCursor cursor, long origin, Progress progress) throws IOException {
        groups = rule == null ? null : new Groups(rule, origin, shard.firstIndex(), true);
        putter.follow(cursor);
        for (Shards.Piece piece : shard.pieces()) {
            piece.file().requireUnchanged();
            try (Rows lines = piece.file().openAt(piece.offset(), piece.linesBefore())) {
                load(lines, piece.bytes(), progress, cursor);
            }
        }
    }

    /** A pass of its own, with the types known, which only very long lines and types that came late call for. */
    private void requireLinesFit(List<Source> files) throws IOException {
        schema.settle();
        boolean isNeeded = schema.needsAnotherSurvey() || survey.longestLineBytes() * MOST_BYTES_PER_BYTE > memoryBytes;
        for (; isNeeded; isNeeded = schema.needsAnotherSurvey()) {
            for (Source file : files) {
                requireLinesFit(file);
            }
        }
    }

    private void requireLinesFit(Source file) throws IOException {
        try (Rows lines = file.openAt(0, 0)) {
            while (lines.next()) {
                Putter.requireUninterrupted();
                int bytes = schema.survey(lines);
                if (bytes > memoryBytes) {
                    throw new StoreFullException(lines.place(lines.number()) + ": this sample has " + bytes
                            + " bytes, and the store's `memory` is " + memoryBytes);
                }
            }
        }
    }

    /** Loads surveyed lines until so many bytes are read. */
    private void load(Rows lines, long bytes, Progress progress, @Nullable ShardCursor cursor) throws IOException {
        for (; lines.position() < bytes && lines.next(); progress.advance(lines)) {
            if (cursor != null && cursor.isNextLinePut()) {
                if (groups != null) {
                    groups.next(lines);
                }
            } else if (!chunk.add(lines, groups)) {
                throw lines.refusal("the file has changed since this load began");
            }
            if (cursor != null) {
                cursor.countLine(groups == null || groups.areAllFull());
            }
            if (chunk.isFull()) {
                chunk.flush(lines);
            }
        }
        chunk.flush(lines);
    }

    private void loadPipe(String name, Progress progress) throws IOException {
        Pipe pipe = new Pipe(name);
        JsonLines lines = new JsonLines(Inputs.nameOf(name), pipe, pipe, 0);
        try {
            for (; nextLine(pipe, lines); progress.advance(lines)) {
                if (chunk.isEmpty()) {
                    pipe.allowWaiting(CHUNK_WAIT);
                }
                if (!chunk.add(lines, groups)) {
                    chunk.flush(lines);
                    judgeAhead(pipe, lines);
                } else if (chunk.isFull()) {
                    chunk.flush(lines);
                }
            }
        } catch (BadInputException e) {
            chunk.flush(lines);
            throw e;
        }
        chunk.flush(lines);
    }

    /** Lines do not wait in the chunk for a writer that has paused. */
    private boolean nextLine(Pipe pipe, JsonLines lines) throws IOException {
        try {
            return lines.next();
        } catch (Pipe.SlowException _) {
            chunk.flush(lines);
            pipe.allowWaiting(FOREVER);
            return lines.next();
        }
    }

    /** Finds types for the current line's new fields from the lines that follow, and then goes back to it. */
    private void judgeAhead(Pipe pipe, JsonLines lines) throws IOException {
        schema.survey(lines);
        lines.mark();
        pipe.allowWaiting(JUDGING_WAIT);
        long end = lines.position() + JUDGED_BYTES;
        try {
            for (int judged = 1;
                    schema.hasOpenValues() && judged < JUDGED_LINES && lines.position() < end && lines.next();
                    judged++) {
                schema.survey(lines);
            }
        } catch (Pipe.SlowException | BadInputException _) {
            // The lines so far decide. A bad one is reported when the load reaches it.
        }
        schema.settle();
        lines.reset();
    }
}
