package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Encodes or decodes a name that is mostly the same as the last, such as a partition's, without allocating for it. */
public final class RepeatedName {
    private String name = "";
    private byte[] utf8 = {};

    public Encoder encode(Encoder out, String next) {
        if (!next.equals(name)) {
            remember(next);
        }
        return out.putBytes(utf8);
    }

    public String decode(Decoder in) {
        if (!in.skipIfNext(utf8)) {
            remember(Arguments.nameOrEmpty("a partition's name", in));
        }
        return name;
    }

    private void remember(String next) {
        name = next;
        utf8 = next.getBytes(UTF_8);
    }
}
