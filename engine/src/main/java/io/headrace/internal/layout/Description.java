package io.headrace.internal.layout;

import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reply to DESCRIBE.
 *
 * @param fields in the order of their ids, less the keys
 */
public record Description(List<NamedField> fields, Lineup lineup) {
    /** A field that the spec names has its id before it has a type. */
    public record NamedField(String name, @Nullable Field type) {}

    public static Description decode(Decoder in) {
        List<NamedField> fields = Stream.generate(
                        () -> new NamedField(in.getText(Limits.NAME_BYTES), in.getTypeIfAny()))
                .limit(in.getCount(Limits.FIELDS))
                .toList();
        return new Description(fields, Lineup.decode(in));
    }

    public void encode(Encoder out) {
        out.putInt(fields.size());
        fields.forEach(field -> out.putText(field.name).putTypeIfAny(field.type));
        lineup.encode(out);
    }
}
