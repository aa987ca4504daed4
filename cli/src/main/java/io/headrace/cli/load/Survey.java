package io.headrace.cli.load;

import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.error.WaitInterruptedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAccumulator;
import org.jspecify.annotations.Nullable;

/** The first pass over files, which checks every line and shows the schema its values. */
final class Survey {
    private static final long LEAST_PART_BYTES = 4 << 20;
    /** Past this the second pass takes nearly all the time, and each thread may hold a line of 64 MiB. */
    private static final int MOST_THREADS = 8;

    /** Is shown each line. */
    interface Onlooker {
        /** Also told the index of the line that began its group; with no groups, more than any index. */
        void see(Rows lines, long firstOfGroup);
    }

    private final Schema schema;
    private final Placement placement;
    private final @Nullable GroupCheck groups;
    private final LongAccumulator longestLine = new LongAccumulator(Math::max, 0);

    Survey(Schema schema, Placement placement, @Nullable GroupCheck groups) {
        this.schema = schema;
        this.placement = placement;
        this.groups = groups;
    }

    long longestLineBytes() {
        return longestLine.get();
    }

    /** Divides a large file of plain lines among the cores, unless its lines have groups, which depend on their order. */
    void read(Source file, Progress progress) throws IOException {
        int threads = Math.min(Runtime.getRuntime().availableProcessors(), MOST_THREADS);
        int parts = groups != null || file.kind() != Source.Kind.LINES
                ? 1
                : Math.clamp(file.bytes() / LEAST_PART_BYTES, 1, threads);
        // Only a pass from the start can tell which bad line is the first, and its number.
        if (parts == 1 || !readsWellInParts(file, parts, progress)) {
            try (Rows lines = file.openAt(0, 0)) {
                read(lines, Long.MAX_VALUE, progress, (_, _) -> {});
            }
        }
    }

    /** Reads in order, to the end of the line that has the last of these bytes. */
    void read(Rows lines, long bytes, Progress progress, Onlooker onlooker) throws IOException {
        while (lines.position() < bytes && lines.next()) {
            Putter.requireUninterrupted();
            schema.survey(lines);
            placement.labelsOf(lines, schema.notes().labels());
            longestLine.accumulate(lines.rowBytes());
            progress.advance(lines);
            onlooker.see(lines, groups == null ? Long.MAX_VALUE : groups.next(lines));
        }
    }

    private boolean readsWellInParts(Source file, int parts, Progress progress) {
        ExecutorService threads = Executors.newFixedThreadPool(parts);
        try {
            List<Future<Survey>> results = new ArrayList<>();
            for (int part = 0; part < parts; part++) {
                long from = file.bytes() * part / parts;
                long to = file.bytes() * (part + 1) / parts;
                Survey own = new Survey(schema.unsurveyedCopy(), placement, null);
                results.add(threads.submit(() -> own.readPart(file, from, to, progress)));
            }
            for (Future<Survey> result : results) {
                schema.addSurvey(result.get().schema);
                longestLine.accumulate(result.get().longestLineBytes());
            }
            return true;
        } catch (ExecutionException | BadInputException _) {
            return false;
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("interrupted");
        } finally {
            threads.shutdownNow();
            threads.close();
        }
    }

    /** Reads the lines that start between the two places. */
    private Survey readPart(Source file, long from, long to, Progress progress) throws IOException {
        long start = file.startOfLineFrom(from);
        try (Rows lines = file.openAt(start, 0)) {
            read(lines, to - start, progress, (_, _) -> {});
        }
        return this;
    }
}
