package io.headrace.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.error.BadInputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Damaged input is read or refused, and what is read is written the same from then on. */
class ObjectFuzzTest {
    private static final int RUNS = Integer.getInteger("fuzz.runs", 20_000);

    private final Random random = new Random(16);

    @Test
    void objects() throws IOException {
        fuzz(
                ObjectCodec::decode,
                ObjectCodecTest.vectors().stream()
                        .map(ObjectCodecTest.Vector::bytes)
                        .toList());
    }

    @Test
    void json() {
        fuzz(
                ObjectCodec::fromJson,
                Stream.of("{\"a\":[1,-2.5e3,{}],\"é\":null}", "[[],true]", "\"\\u00e9\"", "18446744073709551616", "NaN")
                        .map(text -> text.getBytes(UTF_8))
                        .toList());
    }

    private void fuzz(Function<byte[], Object> decoder, List<byte[]> seeds) {
        int read = 0;
        for (int run = 0; run < RUNS; run++) {
            byte[] input = seeds.get(random.nextInt(seeds.size()));
            do {
                input = damaged(input, seeds);
            } while (random.nextBoolean());
            byte[] written;
            try {
                written = ObjectCodec.encode(decoder.apply(input));
            } catch (BadInputException refusal) {
                continue;
            } catch (RuntimeException bug) {
                throw new AssertionError(HexFormat.of().formatHex(input), bug);
            }
            assertThat(ObjectCodec.encode(ObjectCodec.decode(written))).isEqualTo(written);
            read++;
        }
        assertThat(read).isGreaterThan(RUNS / 20);
    }

    private byte[] damaged(byte[] input, List<byte[]> seeds) {
        int start = random.nextInt(input.length + 1);
        int end = Math.min(input.length, start + random.nextInt(2));
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        output.write(input, 0, start);
        switch (random.nextInt(4)) {
            case 0 -> {}
            case 1 -> output.writeBytes(seeds.get(random.nextInt(seeds.size())));
            default -> output.write(random.nextInt(256));
        }
        output.write(input, end, input.length - end);
        return output.toByteArray();
    }
}
