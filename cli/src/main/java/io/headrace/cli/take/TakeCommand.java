package io.headrace.cli.take;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Source;
import io.headrace.TakeResult;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
import io.headrace.cli.page.Page;
import io.headrace.cli.print.LinePrinter;
import io.headrace.cli.store.StoreArgument;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.spec.ConsumerSpec;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "take", description = "Print a consumer's samples as JSON Lines, until the stream ends.")
public final class TakeCommand implements Runnable {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "CONSUMER", description = "Each line has this consumer's inputs.")
    private String consumer = "";

    @Option(names = "--rank", paramLabel = "N", description = "Take this rank's share of each step, counting from 0.")
    private @Nullable Integer rank;

    @Option(names = "--replica", paramLabel = "N", description = "Take as this replica of the share, counting from 0.")
    private @Nullable Integer replica;

    @Option(names = "--batch", paramLabel = "N", description = "Take batches of this size, in place of the consumer's.")
    private @Nullable Integer batchSize;

    @Option(names = "--partition", paramLabel = "NAME", description = "Take from this partition alone, until it ends.")
    private @Nullable String partition;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "Stop after this many samples, and leave the rest in the store.")
    private @Nullable Long limit;

    @Option(names = "--exact", description = "Add each sample's types and group, so that `load` needs no declarations.")
    private boolean isExact;

    @Override
    public void run() {
        long most = limit == null ? Long.MAX_VALUE : limit;
        if (most < 0) {
            throw new BadInputException("--limit cannot be negative");
        }
        Source source = source();
        Signals.interruptThisThread();
        long acked = 0;
        try (Client client = store.attachWhenThere();
                Batch batch = new Batch()) {
            client.spec().consumers().stream()
                    .filter(spec -> spec.name().equals(consumer))
                    .forEach(this::requireSuitable);
            var printer = new LinePrinter(
                    new FileOutputStream(FileDescriptor.out),
                    isExact ? LinePrinter.Style.TAKE_EXACT : LinePrinter.Style.TAKE);
            var output = new StandardOutput();
            while (acked < most && client.take(source, batch, FOREVER) == TakeResult.READY) {
                int size = (int) Math.min(batch.size(), most - acked);
                printer.print(Page.of(batch), size);
                output.awaitRead();
                batch.ackFirst(size);
                acked += size;
                if (Thread.currentThread().isInterrupted()) {
                    throw new WaitInterruptedException("interrupted after " + Console.count(acked, "sample"));
                }
            }
        } catch (IOException e) {
            throw new HeadraceException(
                    "cannot write to standard output (" + e.getMessage() + "); acked " + Console.count(acked, "sample")
                            + ", and left the rest in the store",
                    e);
        }
    }

    private Source source() {
        Source source = rank == null ? Source.of(consumer) : Source.of(consumer).rank(rank);
        source = replica == null ? source : source.replica(replica);
        source = batchSize == null ? source : source.batch(batchSize);
        return partition == null ? source : source.partition(partition);
    }

    private void requireSuitable(ConsumerSpec spec) {
        if (!spec.outputs().isEmpty()) {
            throw new BadInputException(
                    "consumer `" + consumer + "` must write its outputs " + spec.outputs() + ", and `take` only reads");
        }
        if (!spec.windows().isEmpty()) {
            throw new BadInputException("consumer `" + consumer
                    + "` reads windows of steps, which `take` cannot print. `scan` prints each step once");
        }
        if (limit != null && spec.ranks() > 1) {
            throw new BadInputException("consumer `" + consumer
                    + "` has ranks, whose shares --limit cannot cut: the other ranks would be out of step");
        }
        if (limit != null && spec.replicas() > 1) {
            throw new BadInputException("consumer `" + consumer
                    + "` has replicas, whose batches --limit cannot cut: the other replicas would be out of step");
        }
        if (limit != null && limit % spec.groupSize() != 0) {
            throw new BadInputException("consumer `" + consumer
                    + "` takes whole groups, so --limit must be a multiple of " + spec.groupSize());
        }
    }
}
