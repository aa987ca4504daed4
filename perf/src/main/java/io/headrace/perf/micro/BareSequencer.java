package io.headrace.perf.micro;

import static io.headrace.internal.layout.CommandLayout.POLL;

import io.headrace.internal.env.Clock;
import io.headrace.internal.env.Environment;
import io.headrace.internal.env.KeyIndex;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.host.Snapshots;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.table.Storage;
import io.headrace.internal.table.TableImage;
import io.headrace.internal.table.Tables;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The state machine with one client, called on this thread: no rings, no clock, and no values copied. */
final class BareSequencer implements Mailbox, Environment {
    private static final int TOKENS = 0;
    private static final int LOGP = 1;
    static final int PROMPT = 2;

    private static final Field VALUE = Field.of(DataType.INT32, 16);
    private static final int MESSAGE_BYTES = 64 << 10;

    private final Queue<Runnable> chores = new ArrayDeque<>();
    private final FieldSet written = new FieldSet();
    private final IdRuns taken = new IdRuns();
    private final StateMachine machine;
    private final Encoder command;
    private final Decoder reply;
    private long calls;
    private long answered;
    private int status;

    /** The order of the fields gives them the ids above. */
    static StoreSpec.Builder relaySpec(int rows) {
        return StoreSpec.builder()
                .field("tokens", VALUE)
                .field("logp", VALUE)
                .field("prompt", VALUE)
                .consumer("score", rows, "tokens")
                .consumer("train", rows, "tokens", "logp");
    }

    BareSequencer(Storage storage, StoreSpec spec) throws IOException {

        machine = new StateMachine(Tables.create(storage, spec), this, 0);
        command = new Encoder(storage.zeroes(MESSAGE_BYTES));
        reply = new Decoder(command.memory());
        machine.onConnect(0, 0, this);
    }

    /** Seven calls, since it asks for each column's pages anew. */
    long relay(int rows) {
        put(rows, TOKENS);
        int batch = take(0);
        reserve(rows, LOGP, taken.firstId(0));
        write(command.reset().putInt(CommandLayout.ACK).putInt(batch), LOGP);
        ack(take(1));
        return taken.rows();
    }

    void put(int rows, int field) {
        reserve(rows, field, CommandLayout.NO_SAMPLE);
        write(command.reset().putInt(CommandLayout.PUT | POLL).putInt(rows), field);
    }

    /** Puts samples that have no values. */
    void putTo(String partition, int rows) {
        command.reset()
                .putInt(CommandLayout.PUT | CommandLayout.HAS_PARTITION | POLL)
                .putInt(rows);
        call(command.putText(partition).putInt(0).putInt(0));
    }

    void clear(String partition) {
        call(command.reset().putInt(CommandLayout.CLEAR).putText(partition));
    }

    /** Returns the batch's hold. */
    private int take(int consumer) {
        call(command.reset().putInt(CommandLayout.TAKE | POLL).putInt(consumer));
        int hold = reply.getInt();
        taken.clear();
        reply.getIds(taken);
        return hold;
    }

    private void ack(int batch) {
        call(command.reset().putInt(CommandLayout.ACK).putInt(batch).putInt(0).putInt(0));
    }

    /** Does what the host does every 50 ms. */
    void tick() {
        machine.advance(calls * Clock.TICK_NS);
    }

    private void reserve(int rows, int field, long sample) {
        written.clear();
        written.add(field);
        command.reset().putInt(CommandLayout.RESERVE | POLL).putLong(rows * VALUE.unitBytes());
        written.encode(command.putLong(0).putLong(sample));
        call(command.putInt(rows).putInt(0));
    }

    /** Ends a command with one column, in the pages that the last reply granted, and gives up the grant. */
    private void write(Encoder start, int field) {
        int grant = reply.getInt();
        reply.skip(Integer.BYTES);
        call(start.putInt(1)
                .putInt(field)
                .putType(VALUE)
                .putInt(grant)
                .putLong(reply.getLong())
                .putInt(1)
                .putInt(grant));
    }

    private void call(Encoder message) {
        machine.onCall(0, ++calls, message.memory(), message.length());
        while (answered != calls) {
            chores.remove().run();
            machine.advance(0);
        }
        if (status != CommandLayout.OK) {
            throw new IllegalStateException("call " + calls + " was refused with the status " + status);
        }
    }

    @Override
    public int limit() {
        return MESSAGE_BYTES;
    }

    @Override
    public void write(int status, Region body, int lengthBytes) {
        this.status = status;
        reply.wrap(body, lengthBytes);
    }

    @Override
    public void publish(long number) {
        answered = number;
    }

    @Override
    public void dismiss() {}

    @Override
    public <T> void inBackground(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        chores.add(() -> {
            try {
                onSuccess.accept(work.call());
            } catch (Exception failure) {
                onFailure.accept(failure);
            }
        });
    }

    @Override
    public void warn(String message) {
        System.err.println(message);
    }

    @Override
    public OpenSnapshot openSnapshot(Path path) {
        return Snapshots.open(path);
    }

    @Override
    public KeyIndex newKeyIndex(int capacity) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted) {
        throw new UnsupportedOperationException();
    }
}
