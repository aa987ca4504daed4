package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Region;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The consumers that a store has now. The catalog keeps the spec that it was made with, so that the same call resumes
 * it. Each change writes one of two files in turn, and then commits by raising {@link CatalogLayout#LINEUP}.
 *
 * <pre>
 *  0  stamp
 *  8  serial  i64  the value of that word which it belongs to
 * 16  the spec: text; then a number for each of its consumers: i32
 * </pre>
 *
 * A consumer's number is its row of the catalog, plus 64 times the serial that added it. Commands name it by that, so a
 * late call can never reach a row's next tenant.
 */
public record Lineup(StoreSpec spec, List<Integer> numbers) {
    public static final String NAME = "lineup-";
    public static final FileStamp STAMP = new FileStamp("HRLU", 1);
    public static final int SERIAL = 8;
    public static final int BODY = 16;

    /** Of a store whose consumers have never changed. */
    public static Lineup of(StoreSpec spec) {
        return new Lineup(
                spec, IntStream.range(0, spec.consumers().size()).boxed().toList());
    }

    public static int rowOf(int number) {
        return number & (Limits.CONSUMERS - 1);
    }

    public static String fileName(long serial) {
        return NAME + serial % 2;
    }

    /** Null if the file is not, or not yet, that of this serial. The store's own options are taken from {@code made}. */
    public static @Nullable Lineup read(Region file, long serial, StoreSpec made) {
        if (file.size() < BODY || !STAMP.isOn(file) || file.getLong(SERIAL) != serial) {
            return null;
        }
        Decoder in = new Decoder(file).wrap(file, file.size());
        in.skip(BODY);
        Lineup saved = decode(in);
        return new Lineup(made.withConsumers(saved.spec.consumers()), saved.numbers);
    }

    public static Lineup decode(Decoder in) {
        StoreSpec spec = SpecText.read(in.getText(Integer.MAX_VALUE));
        return new Lineup(
                spec, Stream.generate(in::getInt).limit(spec.consumers().size()).toList());
    }

    public void encode(Encoder out) {
        out.putText(SpecText.write(spec));
        numbers.forEach(out::putInt);
    }

    public long fileBytes() {
        return (long) BODY
                + Integer.BYTES * (1L + numbers.size())
                + SpecText.write(spec).length();
    }

    public void write(Region file, long serial) {
        Encoder out = new Encoder(file);
        out.skip(SERIAL);
        encode(out.putLong(serial));
        STAMP.write(file);
    }

    /** The consumer's place in the spec, or -1. */
    public int placeOf(String consumer) {
        return spec.consumers().stream().map(ConsumerSpec::name).toList().indexOf(consumer);
    }

    /** The newcomer gets the lowest free row. */
    public Lineup with(ConsumerSpec consumer, long serial) {
        StoreSpec more = spec.withConsumers(
                Stream.concat(spec.consumers().stream(), Stream.of(consumer)).toList());
        BitSet rows = new BitSet();
        numbers.forEach(number -> rows.set(rowOf(number)));
        int number = (int) (serial * Limits.CONSUMERS + rows.nextClearBit(0)) & Integer.MAX_VALUE;
        return new Lineup(
                more, Stream.concat(numbers.stream(), Stream.of(number)).toList());
    }

    public Lineup without(int place) {
        List<ConsumerSpec> consumers = new ArrayList<>(spec.consumers());
        List<Integer> rest = new ArrayList<>(numbers);
        consumers.remove(place);
        rest.remove(/* index */ place);
        return new Lineup(spec.withConsumers(consumers), List.copyOf(rest));
    }
}
