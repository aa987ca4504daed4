package io.headrace.internal.gateway;

import static io.headrace.internal.layout.CommandLayout.ABORT;
import static io.headrace.internal.layout.CommandLayout.ACK;
import static io.headrace.internal.layout.CommandLayout.ADVANCE;
import static io.headrace.internal.layout.CommandLayout.AMEND;
import static io.headrace.internal.layout.CommandLayout.AWAIT;
import static io.headrace.internal.layout.CommandLayout.CLEAR;
import static io.headrace.internal.layout.CommandLayout.DEFINE;
import static io.headrace.internal.layout.CommandLayout.DESCRIBE;
import static io.headrace.internal.layout.CommandLayout.DROP;
import static io.headrace.internal.layout.CommandLayout.ENLIST;
import static io.headrace.internal.layout.CommandLayout.FAIL;
import static io.headrace.internal.layout.CommandLayout.FIND;
import static io.headrace.internal.layout.CommandLayout.FINISH;
import static io.headrace.internal.layout.CommandLayout.FOR_CHANGE;
import static io.headrace.internal.layout.CommandLayout.GET;
import static io.headrace.internal.layout.CommandLayout.HAS_BIRTHS;
import static io.headrace.internal.layout.CommandLayout.HAS_DELAY;
import static io.headrace.internal.layout.CommandLayout.HAS_EPISODES;
import static io.headrace.internal.layout.CommandLayout.HAS_GROUPS;
import static io.headrace.internal.layout.CommandLayout.HAS_GROUP_TEXTS;
import static io.headrace.internal.layout.CommandLayout.HAS_PARTITION;
import static io.headrace.internal.layout.CommandLayout.HAS_PRIORITIES;
import static io.headrace.internal.layout.CommandLayout.HAS_VERDICTS;
import static io.headrace.internal.layout.CommandLayout.HAS_VERSION;
import static io.headrace.internal.layout.CommandLayout.JOIN;
import static io.headrace.internal.layout.CommandLayout.KEEP_VIEW;
import static io.headrace.internal.layout.CommandLayout.LATEST;
import static io.headrace.internal.layout.CommandLayout.LIST;
import static io.headrace.internal.layout.CommandLayout.MEASURE;
import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;
import static io.headrace.internal.layout.CommandLayout.OK;
import static io.headrace.internal.layout.CommandLayout.PACE;
import static io.headrace.internal.layout.CommandLayout.PRESENT;
import static io.headrace.internal.layout.CommandLayout.PRIORITIZE;
import static io.headrace.internal.layout.CommandLayout.PUBLISH;
import static io.headrace.internal.layout.CommandLayout.PUT;
import static io.headrace.internal.layout.CommandLayout.REFILL;
import static io.headrace.internal.layout.CommandLayout.REHEARSAL;
import static io.headrace.internal.layout.CommandLayout.RELEASE;
import static io.headrace.internal.layout.CommandLayout.RENEW;
import static io.headrace.internal.layout.CommandLayout.RESTORE;
import static io.headrace.internal.layout.CommandLayout.RETIRE;
import static io.headrace.internal.layout.CommandLayout.SEAL;
import static io.headrace.internal.layout.CommandLayout.SNAPSHOT;
import static io.headrace.internal.layout.CommandLayout.TAKE;
import static io.headrace.internal.layout.CommandLayout.TIMED_OUT;
import static io.headrace.internal.layout.CommandLayout.TO_PUBLISH;
import static io.headrace.internal.layout.CommandLayout.UNSEEN;

import io.headrace.error.BatchExpiredException;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Calls;
import io.headrace.internal.client.RelayedWrite;
import io.headrace.internal.client.Stages.Stage;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.net.Link;
import io.headrace.internal.os.Region;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes one remote client's calls of the host. The client never learns a real hold or offset: it knows a batch by the
 * number of the call that lent it, which means nothing to a later connection.
 */
final class Relay {
    private static final FieldSet NO_FIELDS = new FieldSet();

    private record Loan(
            int hold, int rows, long sample, @Nullable Stage stage) {}

    private final Attachment attachment;
    private final Calls calls;
    private final Request request;
    private final Reply reply;
    private final RelayedWrite write;
    private final Shipment shipment;
    private final SnapshotFiles files;
    private final Int2ObjectHashMap<Loan> loans = new Int2ObjectHashMap<>();
    private final IdRuns ids = new IdRuns();
    private final Consumer<Encoder> arguments;
    /** Of a GET or a LATEST, until its values have been sent. */
    private int view = NO_HOLD;

    Relay(Attachment attachment, Region slab, SnapshotFiles files, Request request, Reply reply) {
        this.attachment = attachment;
        this.files = files;
        this.request = request;
        this.reply = reply;
        calls = attachment.calls();
        write = new RelayedWrite(attachment, slab, request.payload());
        shipment = new Shipment(slab);
        arguments = request::copyArguments;
    }

    /** Begins the reply, or throws the refusal. */
    void run() throws IOException {
        MalformedException.require(!request.has(REHEARSAL | KEEP_VIEW), "a flag that only a local client may use");
        Decoder in = request.arguments();
        switch (request.opcode()) {
            case PUT -> put(in);
            case AMEND -> {
                in.getIds(ids);
                answer(write(in, ids.rows(), ids.rows() == 0 ? 0 : ids.firstId(0), NO_FIELDS));
            }
            case PUBLISH -> {
                in.skip((long) in.getCount(Integer.MAX_VALUE) + Long.BYTES);
                write.decode(in, in.getCount(Limits.BATCH), TO_PUBLISH, NO_FIELDS);
                answer(write.send(request.timeoutNs()));
            }
            case TAKE -> take(attachment.stage(in.getInt()));
            case ACK -> ack(in);
            case RELEASE -> {
                Loan loan = loans.remove(in.getInt());
                if (loan != null) {
                    calls.release(loan.hold, request.has(UNSEEN) ? UNSEEN : 0);
                }
                reply.begin(OK);
            }
            case RENEW -> {
                boolean isFit = claim(in.getInt()) != null && call().getInt() != 0;
                reply.begin(OK).putInt(isFit ? 1 : 0);
            }
            case GET -> show(call());
            case LATEST -> {
                if (watch(() -> false)) {
                    show(calls.reply());
                }
            }
            case JOIN -> await(() -> attachment.view().word(CatalogLayout.UNFINISHED) == 0);
            case AWAIT -> {
                long given = in.getLong();
                await(
                        request.has(FOR_CHANGE)
                                ? () -> attachment.view().word(CatalogLayout.CHANGES) > given
                                : () -> attachment.view().word(CatalogLayout.VERSION) >= given);
            }
            case REFILL -> await(() -> false);
            case SNAPSHOT -> {
                files.snapshot(in);
                reply.begin(OK);
            }
            case RESTORE -> {
                files.restore(in, request.payload());
                reply.begin(OK);
            }
            case DEFINE,
                    DESCRIBE,
                    FIND,
                    PRESENT,
                    LIST,
                    DROP,
                    SEAL,
                    CLEAR,
                    ADVANCE,
                    FINISH,
                    FAIL,
                    ABORT,
                    ENLIST,
                    RETIRE,
                    PRIORITIZE,
                    PACE,
                    MEASURE -> answer(call());
            default -> throw new MalformedException("the opcode " + request.opcode());
        }
    }

    private void put(Decoder in) throws IOException {
        int rows = in.getCount(Limits.BATCH);
        skipIf(HAS_BIRTHS, in, (long) rows * Long.BYTES);
        MalformedException.require(!(request.has(HAS_GROUPS) && request.has(HAS_GROUP_TEXTS)), "groups of two kinds");
        skipIf(HAS_GROUPS, in, (long) rows * Long.BYTES);
        for (int row = 0; request.has(HAS_GROUP_TEXTS) && row < rows; row++) {
            in.skip(in.getCount(Integer.MAX_VALUE));
        }
        skipIf(HAS_PRIORITIES, in, (long) rows * Double.BYTES);
        skipIf(HAS_EPISODES, in, rows * (Long.BYTES + 1L));
        skipPartition(in);
        answer(write(in, rows, NO_SAMPLE, NO_FIELDS));
    }

    private void ack(Decoder in) throws IOException {
        int number = in.getInt();
        Loan loan = claim(number);
        if (loan == null) {
            throw new BatchExpiredException(
                    "this batch was taken back when its worker's connection to the store was lost");
        }
        skipPartition(in);
        skipIf(HAS_VERDICTS, in, loan.rows);
        skipIf(HAS_DELAY, in, Long.BYTES);
        skipIf(HAS_PRIORITIES, in, (long) loan.rows * Double.BYTES);
        Decoder next = write(in, loan.rows, loan.sample, loan.stage == null ? NO_FIELDS : loan.stage.fieldsAfterAck());
        loans.remove(number);
        if (next.isAtEnd()) {
            reply.begin(OK);
        } else {
            lend(next, loan.stage);
        }
    }

    /** Puts the batch's real hold in the command. Null if it is not lent. */
    private @Nullable Loan claim(int number) {
        Loan loan = loans.get(number);
        if (loan != null) {
            request.setHold(loan.hold);
        }
        return loan;
    }

    private void skipIf(int flag, Decoder in, long bytes) {
        in.skip(request.has(flag) ? bytes : 0);
    }

    private void skipPartition(Decoder in) {
        in.skip(request.has(HAS_PARTITION) ? in.getCount(Integer.MAX_VALUE) : 0);
    }

    private Decoder write(Decoder in, int rows, long sample, FieldSet assumed) throws IOException {
        skipIf(HAS_VERSION, in, Long.BYTES);
        // An id that is no sample's must not pass for one of RESERVE's marks.
        write.decode(in, rows, request.opcode() == PUT ? sample : Math.max(0, sample), assumed);
        return write.send(request.timeoutNs());
    }

    private void take(@Nullable Stage stage) {
        if (watch(stage == null ? () -> true : stage.hasEnded())) {
            lend(calls.reply(), stage);
        }
    }

    private void lend(Decoder manifest, @Nullable Stage stage) {
        int hold = manifest.getInt();
        int number = Math.floorMod(request.number(), Integer.MAX_VALUE) + 1;
        shipment.load(manifest, reply.begin(OK).putInt(number));
        IdRuns lent = shipment.ids();
        loans.put(number, new Loan(hold, lent.rows(), lent.rows() == 0 ? 0 : lent.firstId(0), stage));
    }

    private void show(Decoder manifest) {
        view = manifest.getInt();
        shipment.load(manifest, reply.begin(OK).putInt(NO_HOLD));
    }

    private void await(BooleanSupplier isOver) {
        if (watch(isOver)) {
            answer(calls.reply());
        }
    }

    /** Whether the host has given a result. If not, the reply is whole. */
    private boolean watch(BooleanSupplier isOver) {
        calls.enter();
        try {
            int status = calls.watch(request.head(), arguments, request.timeoutNs(), isOver);
            Encoder body = reply.begin(status);
            if (status == TIMED_OUT) {
                body.putText(calls.refusal());
            }
            return status == OK;
        } finally {
            calls.leave();
        }
    }

    private Decoder call() {
        calls.enter();
        try {
            request.copyArguments(calls.command(request.head()));
            return calls.call(request.timeoutNs());
        } finally {
            calls.leave();
        }
    }

    private void answer(Decoder result) {
        reply.begin(OK).putCopy(result.memory(), 0, result.remaining());
    }

    /** Sends the reply with its values, and then lets go of what only that needed. */
    void send(Link link) throws IOException {
        try (files) {
            reply.write(link, request.number(), shipment.bytes() + files.bytes());
            shipment.write(link);
            files.write(link);
            link.flush();
        }
        shipment.clear();
        if (view != NO_HOLD) {
            calls.release(view);
            view = NO_HOLD;
        }
    }

    /** The reason is why the client gives up; null if it has finished its work. */
    void leave(@Nullable String reason) {
        files.close();
        attachment.close(reason);
    }
}
