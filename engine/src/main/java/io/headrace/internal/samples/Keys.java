package io.headrace.internal.samples;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.env.Environment;
import io.headrace.internal.env.KeyIndex;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps the key index in step with the samples. It is made when first needed, and filled between other commands. */
public final class Keys {
    private static final int KEYS_PER_STEP = 256;

    private final Tables tables;
    private final Slots slots;
    private final Chores chores;
    private final Environment environment;
    private @Nullable KeyIndex index;
    private int filledTo;

    public Keys(Tables tables, Chores chores, Environment environment) {
        this.tables = tables;
        this.chores = chores;
        this.environment = environment;
        slots = tables.slots();
    }

    public boolean areInUse() {
        return tables.fields().table(KEY_FIELD) != null;
    }

    public boolean isReady() {
        return filledTo == slots.capacity();
    }

    public Outcome load(@Nullable Session session) {
        if (index != null) {
            return Outcome.AWAIT_CHORE;
        }
        return chores.start(
                Chores.Kind.KEY_INDEX, session, () -> environment.newKeyIndex(slots.capacity()), made -> index = made);
    }

    /** For a store that had no samples, and has been given some with no puts. */
    public void refill() {
        filledTo = 0;
    }

    /** Indexes a few more of the keys that were there before the index was. Returns how much it did. */
    public int fillSome() {
        if (index == null || isReady()) {
            return 0;
        }
        FieldTable keys = Objects.requireNonNull(tables.fields().table(KEY_FIELD));
        for (int i = 0; i < KEYS_PER_STEP && !isReady(); i++) {
            int slot = slots.live().nextSet(filledTo, slots.capacity());
            if (slot < slots.capacity() && keys.has().get(slot)) {
                index.put(keyAt(keys, slot), slots.id(slot));
            }
            filledTo = Math.min(slot + 1, slots.capacity());
        }
        if (isReady()) {
            chores.announce();
        }
        return 1;
    }

    public long find(byte[] key) {
        long id = index == null ? NO_SAMPLE : index.get(key);
        return id != NO_SAMPLE && slots.isLive(id) ? id : NO_SAMPLE;
    }

    /** Refuses a put that repeats a key: its own, or unless that is allowed a live one. */
    public void requireNew(byte[][] keys, boolean mayBeLive) {
        Set<ByteBuffer> seen = new HashSet<>();
        for (byte[] key : keys) {
            boolean repeated = !seen.add(ByteBuffer.wrap(key));
            if (repeated || (!mayBeLive && find(key) != NO_SAMPLE)) {
                throw RefusalException.badInput("the key `" + new String(key, UTF_8) + "` is "
                        + (repeated ? "in this put twice" : "already live"));
            }
        }
    }

    /** Call before the samples are added. The index has room for a full store of the longest keys. */
    public void add(byte[] key, long id) {
        Objects.requireNonNull(index).put(key, id);
    }

    /** Call for slots that are being freed. */
    void forget(int from, int to) {
        if (index == null) {
            return;
        }
        FieldTable keys = Objects.requireNonNull(tables.fields().table(KEY_FIELD));
        for (int slot = keys.has().nextSet(from, to);
                slot < to;
                slot = keys.has().nextSet(slot + 1, to)) {
            index.remove(keyAt(keys, slot));
        }
    }

    /** Null for a live sample that has none. */
    public @Nullable String keyOf(int slot) {
        FieldTable keys = tables.fields().table(KEY_FIELD);
        return keys != null && keys.has().get(slot) ? new String(keyAt(keys, slot), UTF_8) : null;
    }

    private byte[] keyAt(FieldTable keys, int slot) {
        return tables.slab().getBytes(keys.offset(slot), (int) keys.valueBytes(slot));
    }
}
