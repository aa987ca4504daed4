package io.headrace.cli.take;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Source;
import io.headrace.TakeResult;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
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

    @Option(names = "--partition", paramLabel = "NAME", description = "Take from this partition alone, until it ends.")
    private @Nullable String partition;

    @Override
    public void run() {
        Source source = source();
        Signals.interruptThisThread();
        long acked = 0;
        try (Client client = store.attachWhenThere();
                Batch batch = new Batch()) {
            client.spec().consumers().forEach(this::requireNoOutputs);
            var printer = new BatchPrinter(new FileOutputStream(FileDescriptor.out));
            var output = new StandardOutput();
            while (client.take(source, batch, FOREVER) == TakeResult.READY) {
                int size = batch.size();
                printer.print(batch);
                output.awaitRead();
                batch.ack();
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
        return partition == null ? source : source.partition(partition);
    }

    private void requireNoOutputs(ConsumerSpec spec) {
        if (spec.name().equals(consumer) && !spec.outputs().isEmpty()) {
            throw new BadInputException(
                    "consumer `" + consumer + "` must write its outputs " + spec.outputs() + ", and `take` only reads");
        }
    }
}
