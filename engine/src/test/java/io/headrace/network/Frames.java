package io.headrace.network;

import static io.headrace.internal.layout.NetworkLayout.CALL_BYTES;
import static io.headrace.internal.layout.NetworkLayout.CALL_LENGTH;
import static io.headrace.internal.layout.NetworkLayout.CALL_PAYLOAD;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.NetworkLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The frames that a {@link Wiretap} has recorded. */
final class Frames {
    private Frames() {}

    /** Of one plain connection, from its HELLO on. */
    static List<ByteBuffer> in(byte[] calls) {
        List<ByteBuffer> frames = new ArrayList<>();
        ByteBuffer all = littleEndian(calls);
        for (int at = NetworkLayout.NONCE_BYTES + NetworkLayout.PROOF_BYTES; at < calls.length; ) {
            int end = at + CALL_BYTES + all.getInt(at + CALL_LENGTH) + (int) all.getLong(at + CALL_PAYLOAD);
            frames.add(littleEndian(Arrays.copyOfRange(calls, at, end)));
            at = end;
        }
        return frames;
    }

    static byte[] bytesOf(ByteBuffer frame) {
        byte[] bytes = new byte[frame.capacity()];
        frame.get(0, bytes);
        return bytes;
    }

    static int opcodeOf(ByteBuffer frame) {
        return frame.getInt(CALL_BYTES) & CommandLayout.OPCODE_MASK;
    }

    static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
