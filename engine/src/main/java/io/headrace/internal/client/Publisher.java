package io.headrace.internal.client;

import static io.headrace.internal.layout.PublicationLayout.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldTypes;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.spec.DataType;
import io.headrace.spec.Limits;
import io.headrace.spec.Names;
import io.headrace.value.ArrayValue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** One client's writing and reading of published values, as {@link PublicationLayout} lays them out. */
public final class Publisher {
    private static final List<String> ONE_COLUMN = List.of("value");
    private static final MemorySegment PADDING = Arena.global().allocate(BLOCK_BYTES);

    private final Attachment attachment;
    private final long rewindsAtFirst;
    private final Map<String, Long> rewindsKnown = new HashMap<>();

    public Publisher(Attachment attachment) {
        this.attachment = attachment;
        rewindsAtFirst = attachment.view().word(CatalogLayout.REWINDS);
    }

    public void publish(String name, Map<String, ArrayValue> arrays, long version, long timeoutNs) {
        Names.check("a published value's name", name);
        if (version < 0) {
            throw new BadInputException("a version cannot be negative, and this is " + version);
        }

        List<MemorySegment> values = Stream.concat(
                        Stream.of(indexOf(arrays)),
                        arrays.values().stream().map(array -> MemorySegment.ofBuffer(array.data())))
                .toList();
        Extents column = new Extents();
        column.reset(PublicationLayout.TYPE, values.size(), true, false);
        for (int i = 0; i < values.size(); i++) {
            column.sizes()[i] = (int) Math.ceilDiv(values.get(i).byteSize(), BLOCK_BYTES);
        }
        column.measure(name);
        Consumer<Encoder> opening = out -> out.putText(name)
                .putLong(version)
                .putInt(values.size())
                .putInt(1)
                .putInt(PublicationLayout.FIELD);
        if (attachment.remote == null) {
            writeInPlace(opening, values, column, timeoutNs);
        } else {
            send(attachment.remote, opening, values, column, timeoutNs);
        }
    }

    private void writeInPlace(Consumer<Encoder> opening, List<MemorySegment> values, Extents column, long timeoutNs) {
        Grants.Request request = new Grants.Request();
        request.sample = CommandLayout.TO_PUBLISH;
        request.bytes = column.totalBytes();
        request.timeoutNs = timeoutNs;
        Grants.Grant grant = Objects.requireNonNull(attachment.grants.withRoomFor(column, request));
        List<Grants.Grant> grants = new ArrayList<>();
        long offset = grant.take(column.totalBytes(), grants);
        boolean hasLanded = false;
        try {
            copy(values, column, grant, offset);
            attachment.call(
                    CommandLayout.PUBLISH,
                    opening.andThen(out -> attachment.grants.putSpent(
                            grants, out.putInt(grant.hold).putLong(offset).putInts(column.sizes(), values.size()))),
                    Function.identity());
            hasLanded = true;
        } finally {
            attachment.grants.onWriteEnd(grant, hasLanded);
        }
    }

    private static void send(
            RemoteCalls calls, Consumer<Encoder> opening, List<MemorySegment> values, Extents column, long timeoutNs) {
        calls.enter();
        try {
            opening.andThen(out -> out.putInts(column.sizes(), values.size()))
                    .accept(calls.command(CommandLayout.PUBLISH));
            for (MemorySegment value : values) {
                calls.attach(value);
                calls.attach(PADDING.asSlice(0, padded(value.byteSize()) - value.byteSize()));
            }
            calls.call(timeoutNs);
        } finally {
            calls.leave();
        }
    }

    private static MemorySegment indexOf(Map<String, ArrayValue> arrays) {
        Encoder out = new Encoder(new GrowingMemory()::atLeast, Limits.VALUE_BYTES).putInt(arrays.size());
        arrays.forEach((key, array) -> {
            out.putText(Utf8.check("an array's name", key)).putInt(array.kind() == ArrayValue.Kind.TENSOR ? 1 : 0);
            out.putInt(array.type().code()).putInt(array.shape().size());
            array.shape().forEach(out::putInt);
        });
        return MemorySegment.ofArray(out.memory().getBytes(0, out.length()));
    }

    /** Each piece of the grant has as many of the next values as fit in it. */
    private void copy(List<MemorySegment> values, Extents column, Grants.Grant grant, long firstOffset) {
        long at = firstOffset;
        for (int i = 0, piece = 0; i < values.size(); i++) {
            while (at + column.byteSize(i) > grant.pieces[2 * piece] + grant.pieces[2 * piece + 1]) {
                at = grant.pieces[2 * ++piece];
            }
            MemorySegment target =
                    attachment.slab().asSlice(at, column.byteSize(i)).copyFrom(values.get(i));
            target.asSlice(values.get(i).byteSize()).fill((byte) 0);
            at += column.byteSize(i);
        }
    }

    /** Waits for it, and returns a hold on it. */
    public Manifest latest(String name, long newerThan, long timeoutNs) {
        Utf8.check("a published value's name", name);
        long rewinds = rewindsKnown.getOrDefault(name, rewindsAtFirst);
        Calls calls = attachment.calls;
        calls.enter();
        try {
            if (calls.watch(
                            CommandLayout.LATEST,
                            out -> out.putText(name).putLong(newerThan).putLong(rewinds),
                            timeoutNs,
                            () -> false)
                    != CommandLayout.OK) {
                throw new TimedOutException(calls.refusal());
            }
            Manifest manifest = new Manifest();
            manifest.decode(attachment, calls.reply(), ONE_COLUMN);
            rewindsKnown.put(name, manifest.facts().getLong(BatchFact.REWINDS, 0));
            return manifest;
        } finally {
            calls.leave();
        }
    }

    /** Views that throw once the hold has ended. */
    public static Map<String, ArrayValue> arraysIn(Manifest manifest) {
        Extents stretches = manifest.column(0);
        MemorySegment rest = manifest.view(stretches.offset(0), stretches.byteSize(0));
        ByteBuffer index = rest.asSlice(0, Math.min(rest.byteSize(), Limits.VALUE_BYTES))
                .asByteBuffer()
                .order(ByteOrder.LITTLE_ENDIAN);
        List<Entry> entries =
                Stream.generate(() -> Entry.read(index)).limit(index.getInt()).toList();
        rest = rest.asSlice(padded(index.position()));
        Map<String, ArrayValue> arrays = new LinkedHashMap<>();
        int stretch = 0;
        for (Entry entry : entries) {
            if (entry.bytes() > rest.byteSize()) {
                stretch++;
                rest = manifest.view(stretches.offset(stretch), stretches.byteSize(stretch));
            }
            if (entry.bytes() > Integer.MAX_VALUE - Long.BYTES) {
                throw new BadInputException(
                        "`" + entry.name + "` has " + entry.bytes() + " bytes, and a ByteBuffer holds less than 2 GiB");
            }
            arrays.put(
                    entry.name,
                    new ArrayValue(
                            entry.kind,
                            entry.type,
                            entry.shape,
                            rest.asSlice(0, entry.bytes()).asByteBuffer()));
            rest = rest.asSlice(padded(entry.bytes()));
        }
        return Collections.unmodifiableMap(arrays);
    }

    private static long padded(long bytes) {
        return Math.ceilDiv(bytes, BLOCK_BYTES) * BLOCK_BYTES;
    }

    private record Entry(String name, ArrayValue.Kind kind, DataType type, List<Integer> shape) {
        static Entry read(ByteBuffer index) {
            byte[] name = new byte[index.getInt()];
            index.get(name);
            return new Entry(
                    new String(name, UTF_8),
                    index.getInt() == 0 ? ArrayValue.Kind.ARRAY : ArrayValue.Kind.TENSOR,
                    FieldTypes.ofCode(index.getInt()),
                    Stream.generate(index::getInt).limit(index.getInt()).toList());
        }

        long bytes() {
            return shape.stream().mapToLong(Integer::longValue).reduce(type.elementBytes(), Math::multiplyExact);
        }
    }
}
