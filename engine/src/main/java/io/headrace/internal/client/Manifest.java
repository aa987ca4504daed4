package io.headrace.internal.client;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.RepeatedName;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The samples that a take or a get has put a hold on. It is copied out of the reply, so any thread may read it. */
public final class Manifest {
    private final IdRuns runs = new IdRuns();
    private final List<Extents> columns = new ArrayList<>();
    private final BatchFacts facts = new BatchFacts();
    private final Views views;
    /** For some rows of another, which must not have been filled again since. */
    private final @Nullable Manifest whole;

    private @Nullable Attachment attachment;
    private final List<RepeatedName> leafNames = new ArrayList<>();
    private final List<String> withLeaves = new ArrayList<>();
    private List<String> names = List.of();
    private long[] ids = {};
    private int hold = CommandLayout.NO_HOLD;
    private boolean hasKeys;
    private long generation;
    /** Of a remote client: what the offsets refer to. */
    private Stagings.@Nullable Staging received;

    public Manifest() {
        views = new Views();
        whole = null;
    }

    private Manifest(Manifest whole, int[] rows) {
        this.whole = whole;
        views = whole.views;
        generation = whole.generation;
        names = List.copyOf(whole.names);
        hasKeys = whole.hasKeys;
        ids = Arrays.stream(rows).mapToLong(whole::id).toArray();
        runs.set(ids, ids.length);
        whole.columns.subList(0, names.size() + (hasKeys ? 1 : 0)).forEach(column -> columns.add(column.select(rows)));
        facts.select(whole.facts, rows);
    }

    /** Some of its rows, which have no hold of their own, and can be read while this is held. */
    public Manifest select(int[] rows) {
        return new Manifest(this, rows);
    }

    void decode(Attachment attachment, Decoder in, List<String> asked) {
        hold = in.getInt();
        in.getIds(runs);
        int rows = runs.rows();
        if (ids.length < rows) {
            ids = new long[rows];
        }
        runs.expand(ids);
        int columnCount = in.getInt();
        names = asked;
        for (int i = 0; i < columnCount; i++) {
            if (i == columns.size()) {
                columns.add(new Extents());
                leafNames.add(new RepeatedName());
            }
            int head = in.getInt();
            in.skip(Integer.BYTES);
            if ((head & ManifestLayout.NAMED) != 0) {
                addLeaf(leafNames.get(i).decode(in), i == asked.size());
            }
            columns.get(i).decode(head, attachment.knownFields.readType(head & ManifestLayout.TAG_MASK, in), rows, in);
        }
        facts.decode(in, rows);
        hasKeys = columnCount > names.size();
        generation++;
        received = attachment.claimReceived();
        this.attachment = attachment;
    }

    private void addLeaf(String name, boolean isFirst) {
        if (isFirst) {
            withLeaves.clear();
            for (int i = 0; i < names.size(); i++) {
                withLeaves.add(names.get(i));
            }
            names = withLeaves;
        }
        withLeaves.add(name);
    }

    /** Changes each time that this is filled. */
    public long generation() {
        return generation;
    }

    public boolean isHeld() {
        return attachment != null;
    }

    public Attachment attachment() {
        if (whole != null && whole.generation == generation) {
            return whole.attachment();
        }
        if (attachment == null) {
            throw new IllegalStateException("these samples are not held: the batch has been acked, released or closed");
        }
        return attachment;
    }

    /** What the columns' offsets refer to. It is read-only. */
    public MemorySegment memory() {
        MemorySegment slab = attachment().readOnlySlab();
        Stagings.Staging values = received();
        return values == null ? slab : values.memory().asReadOnly();
    }

    private Stagings.@Nullable Staging received() {
        return whole == null ? received : whole.received();
    }

    /** Part of that, which can be read while this is held. */
    public MemorySegment view(long offset, long bytes) {
        return views.of(attachment(), received()).asSlice(offset, bytes).asReadOnly();
    }

    /** The same for a reusable buffer. */
    public MemorySegment viewOf(MemorySegment buffer) {
        return views.of(attachment(), buffer).asReadOnly();
    }

    int hold() {
        return hold;
    }

    public int rows() {
        return runs.rows();
    }

    public long id(int row) {
        return ids[Objects.checkIndex(row, runs.rows())];
    }

    public BatchFacts facts() {
        return facts;
    }

    public List<String> names() {
        return names;
    }

    /** The column at this place in {@link #names}. */
    public Extents column(int index) {
        return columns.get(index);
    }

    public @Nullable Extents keys() {
        return hasKeys ? columns.get(names.size()) : null;
    }

    void forget() {
        views.end();
        if (received != null) {
            attachment().stagings.giveBack(received);
            received = null;
        }
        attachment = null;
    }

    public boolean renew() {
        return attachment().call(CommandLayout.RENEW, out -> out.putInt(hold), Decoder::getInt) != 0;
    }

    public void release() {
        release(0);
    }

    public void releaseUnseen() {
        release(CommandLayout.UNSEEN);
    }

    private void release(int flags) {
        if (attachment != null) {
            views.end();
            attachment.calls.release(hold, flags);
            forget();
        }
    }
}
