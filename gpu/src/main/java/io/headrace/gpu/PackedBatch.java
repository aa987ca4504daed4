package io.headrace.gpu;

import io.headrace.Samples;
import io.headrace.error.BadInputException;
import io.headrace.internal.layout.MalformedException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A store's samples as one buffer, which ranks can allgather. It is a view of packed data, and owns nothing. */
public final class PackedBatch {
    private static final MemorySegment ZEROES = MemorySegment.ofArray(new byte[256]);

    private final PackedBatchLayout layout;
    private final Buffer buffer;

    private PackedBatch(PackedBatchLayout layout, Buffer buffer) {
        this.layout = layout;
        this.buffer = buffer;
    }

    /** Copies the samples, with their ids, groups, versions and keys, to host memory. They can be acked as soon as this returns. */
    public static PackedData pack(Samples samples, BufferResource resource) {
        for (String name : samples.fields()) {
            if (samples.column(name).windowSteps() > 1) {
                throw new BadInputException(
                        "field `" + name + "` has a window, and a packed batch has one value a row");
            }
        }
        var layout = new PackedBatchLayout(
                samples.ids(),
                eachRow(samples, samples::group),
                eachRow(samples, samples::version),
                textsOf(samples, samples::key),
                textsOf(samples, samples::groupText),
                PackedColumn.layOut(samples));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment index = layout.encodeIndex(arena);
            try (Buffer buffer = resource.allocate(Tier.HOST, PackedColumn.endOf(layout.columns) + index.byteSize())) {
                long end = 0;
                for (String name : samples.fields()) {
                    PackedColumn place = PackedColumn.named(name, layout.columns);
                    // The padding is sent too, so it must not be whatever the memory last held.
                    buffer.write(end, ZEROES.asSlice(0, place.start - end));
                    Runs.forEach(samples.column(name), place, samples.size(), (run, at) -> buffer.write(at, run));
                    end = place.start + place.byteSize();
                }
                buffer.write(end, index);
                return new PackedData(layout.metadata(), buffer.handOver());
            }
        }
    }

    /**
     * Reads the description of the columns. The values stay where they are, in whichever tier.
     *
     * @throws BadInputException if {@link #pack} did not make the data
     */
    public static PackedBatch unpack(PackedData data) {
        PackedBatchLayout layout;
        try {
            layout = PackedBatchLayout.decode(data);
        } catch (MalformedException e) {
            throw new BadInputException("this packed batch is damaged: it has " + e.getMessage());
        }
        if (layout == null) {
            throw new BadInputException("this data was not made by PackedBatch.pack, or not by this release's");
        }
        return new PackedBatch(layout, data.buffer());
    }

    public int size() {
        return layout.ids.length;
    }

    /** The samples' ids in the store that they came from. */
    public long[] ids() {
        return layout.ids.clone();
    }

    /** -1 for a sample that was put without one. */
    public long group(int row) {
        return layout.groups[row];
    }

    /** -1 for a sample that no write has given one. */
    public long version(int row) {
        return layout.versions[row];
    }

    /** Null for a sample that was put without one. */
    public @Nullable String key(int row) {
        return textOf(layout.keys, row);
    }

    /** Null unless its group was given as text. Unlike that group's number, it means the same in every store. */
    public @Nullable String groupText(int row) {
        return textOf(layout.groupTexts, row);
    }

    public List<String> fields() {
        return List.copyOf(layout.columns.keySet());
    }

    public PackedColumn column(String field) {
        return PackedColumn.named(field, layout.columns);
    }

    public Buffer buffer() {
        return buffer;
    }

    /** A field's values, end to end, if the buffer is not on the device. */
    public MemorySegment values(String field) {
        PackedColumn column = column(field);
        return buffer.segment().asSlice(column.offset(), column.byteSize());
    }

    private static long[] eachRow(Samples samples, IntToLongFunction label) {
        return IntStream.range(0, samples.size()).mapToLong(label).toArray();
    }

    private static List<String> textsOf(Samples samples, IntFunction<@Nullable String> label) {
        List<String> texts = IntStream.range(0, samples.size())
                .mapToObj(row -> Objects.requireNonNullElse(label.apply(row), ""))
                .toList();
        return texts.stream().allMatch(String::isEmpty) ? List.of() : texts;
    }

    private @Nullable String textOf(List<String> texts, int row) {
        Objects.checkIndex(row, size());
        return texts.isEmpty() || texts.get(row).isEmpty() ? null : texts.get(row);
    }
}
